#!/usr/bin/env bash
# OSS-Fuzz's entry point. The service refuses targets that start other processes.
exec scripts/oss-fuzz/fill-out in-process
