# One image for the API, the Ray nodes and MLflow. From the repository's root:
#   docker build -f deploy/Dockerfile -t gcensor:cpu .
#   docker build -f deploy/Dockerfile -t gcensor:cuda --build-arg TORCH=cu130 .
#   docker build -f deploy/Dockerfile -t gcensor:cuda12 --build-arg TORCH=cu126 .
# Of the CUDA builds only cu126 runs on a V100. torch's wheels bring their CUDA libraries, so all
# have this base. Ray needs the same Python on every node.
FROM python:3.11.14-slim-bookworm

# For health checks.
RUN apt-get update \
    && apt-get install -y --no-install-recommends curl \
    && rm -rf /var/lib/apt/lists/*

# No virtual environment: KubeRay calls `ray` from a login shell, which resets PATH.
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PYTHONUNBUFFERED=1
WORKDIR /usr/src/gcensor
COPY constraints.txt ./
ARG TORCH=cpu
RUN pip install --index-url "https://download.pytorch.org/whl/${TORCH}" \
    "$(grep '^torch==' constraints.txt)"

COPY pyproject.toml README.md ./
COPY gcensor_core gcensor_core
COPY service service
RUN pip install -c constraints.txt '.[postgres,s3]'

RUN useradd --uid 10001 --user-group --create-home gcensor \
    && install -d -o gcensor -g gcensor /var/lib/gcensor
# A number, which is what Kubernetes needs to verify `runAsNonRoot`.
USER 10001:10001
ENV GCENSOR_HOME=/var/lib/gcensor
# numba cannot write its compiled kernels beside the installed sources.
ENV NUMBA_CACHE_DIR=/var/lib/gcensor/numba
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
# GKE mounts the GPU's driver here, and does not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# Or torch would send some matrix products to Triton, which needs a C compiler at run time.
ENV TORCH_DISABLE_NATIVE_JIT=1
WORKDIR /home/gcensor
CMD ["gcensor", "up"]
