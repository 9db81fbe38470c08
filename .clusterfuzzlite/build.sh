#!/usr/bin/env bash
# ClusterFuzzLite's entry point.
exec scripts/oss-fuzz/fill-out with-children
