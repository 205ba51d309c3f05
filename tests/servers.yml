# The real servers that the tests of ssh, HTTP and S3 start on loopback.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openssh=10
  - openssl=3
  - nginx=1
  - minio-server=2025
