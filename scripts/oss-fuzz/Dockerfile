FROM gcr.io/oss-fuzz-base/base-builder-rust:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends patchelf zip
# scripts/install-llvm gets LLVM with it. The image's own clang has no GPU targets.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
# Give this the repository's URL before submitting it to OSS-Fuzz.
ARG REPOSITORY=PLACEHOLDER
RUN git clone --depth 1 "$REPOSITORY" "$SRC/asfuzz"
WORKDIR $SRC/asfuzz
COPY build.sh $SRC/
