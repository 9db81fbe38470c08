FROM gcr.io/oss-fuzz-base/base-builder-rust
RUN apt-get update && apt-get install -y --no-install-recommends patchelf zip
# scripts/install-llvm gets LLVM with it. The image's own clang has no GPU targets.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
COPY . $SRC/asfuzz
WORKDIR $SRC/asfuzz
COPY .clusterfuzzlite/build.sh $SRC/
