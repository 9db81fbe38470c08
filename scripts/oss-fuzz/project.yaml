# Fill in the three placeholders before submitting this to OSS-Fuzz.
homepage: "PLACEHOLDER: the project's URL"
main_repo: "PLACEHOLDER: the repository's URL"
primary_contact: "PLACEHOLDER: a maintainer's address"
language: rust
base_os_version: ubuntu-24-04
fuzzing_engines:
  - libfuzzer
sanitizers:
  - address
