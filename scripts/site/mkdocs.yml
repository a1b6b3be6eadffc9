site_name: Orrery
docs_dir: ../../build/site-pages
site_dir: ../../build/site
use_directory_urls: false
theme: {name: readthedocs, highlightjs: false}
nav:
  - Start:
      - README.md
      - docs/install.md
      - docs/tutorial.md
      - docs/concepts.md
  - Guides:
      - docs/clusters.md
      - docs/batch-jobs.md
      - docs/checkpoints.md
      - docs/starpu.md
      - docs/scalapack.md
      - docs/tracing.md
      - docs/report.md
      - docs/predict.md
      - docs/troubles.md
  - Reference:
      - docs/api.md
      - docs/data.md
      - docs/linalg.md
      - docs/opencl.md
      - docs/policies.md
      - docs/models.md
      - docs/settings.md
      - docs/command.md
      - docs/files.md
      - docs/starpu-differences.md
      - Classes and functions: reference/namespaceorrery.html
      - CHANGELOG.md
  - Internals:
      - docs/architecture.md
      - docs/performance.md
      - CONTRIBUTING.md
