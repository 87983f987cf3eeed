# Offers the main job, a nightly re-index and training to a work pool whose workers have shotseek installed:
#
#   export SHOTSEEK_SOURCE=/data/V3C1 SHOTSEEK_STORE=/data/v3c1-store SHOTSEEK_POOL=gpu
#   prefect deploy --all
#   prefect deployment run extract-v3c1/default
name: shotseek

# The code comes with the installed package, so there is nothing to fetch.
pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

deployments:
  - name: default
    entrypoint: shotseek.flows.extract.extract_v3c1
    # A killed run would keep Prefect's slot. The store's own lock is freed with its holder.
    concurrency_limit: null
    parameters: &indexing
      source: "{{ $SHOTSEEK_SOURCE }}"
      store: "{{ $SHOTSEEK_STORE }}"
      profile: vireo21
    work_pool:
      name: "{{ $SHOTSEEK_POOL }}"
  - name: scheduled
    entrypoint: shotseek.flows.reindex.reindex
    schedules:
      - cron: "0 3 * * *"
        timezone: UTC
    parameters: *indexing
    work_pool:
      name: "{{ $SHOTSEEK_POOL }}"
  - name: default
    entrypoint: shotseek.flows.train.train
    concurrency_limit: 1
    parameters:
      stores: ["{{ $SHOTSEEK_STORE }}"]
    work_pool:
      name: "{{ $SHOTSEEK_POOL }}"
