# ROCm and GitHub's Actions runner, for one job. Add what your own tests need.
ARG ROCM_IMAGE=rocm/dev-ubuntu-24.04:7.2.4-complete
FROM ${ROCM_IMAGE}

# Both stand on the page of the runner's latest release.
ARG RUNNER_VERSION
ARG RUNNER_SHA256

RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      ca-certificates curl g++ git libicu74 make python3-venv \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --create-home runner

USER runner
WORKDIR /home/runner
RUN curl --fail --silent --show-error --location --output runner.tar.gz \
      "https://github.com/actions/runner/releases/download/v${RUNNER_VERSION:?}/actions-runner-linux-x64-${RUNNER_VERSION}.tar.gz" \
 && echo "${RUNNER_SHA256:?}  runner.tar.gz" > runner.sha256 \
 && sha256sum --check runner.sha256 \
 && tar --extract --file runner.tar.gz \
 && rm runner.tar.gz runner.sha256

ENV ROCM_PATH=/opt/rocm PATH=/opt/rocm/bin:$PATH
CMD ["./run.sh"]
