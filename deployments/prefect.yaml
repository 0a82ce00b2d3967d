# The deployments that `evalcore deploy` registers, for Prefect's own command:
#   prefect --no-prompt deploy --all --prefect-file prefect.yaml
# Written by `evalcore deploy --yaml`. Write it again when a suite or a schedule changes.
pull:
- prefect.deployments.steps.set_working_directory:
    directory: '{{ $PWD }}'
deployments:
- name: api
  entrypoint: evalcore.flows.evaluation.evaluation_flow
  description: Asks a model on any OpenAI-compatible endpoint, in English and Chinese.
  tags:
  - evalcore
  parameters:
    project: '{{ $PWD }}'
    suite: suites/api.yaml
  schedules: []
  triggers: []
  work_pool:
    name: evalcore
    job_variables:
      working_dir: '{{ $PWD }}'
      env: &id001
        DO_NOT_TRACK: '1'
        PREFECT_SERVER_ANALYTICS_ENABLED: 'false'
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: 'false'
        PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS: 'false'
- name: app
  entrypoint: evalcore.flows.evaluation.evaluation_flow
  description: Calls a Python function that searches the knowledge base. Needs no model and no key.
  tags:
  - evalcore
  parameters:
    project: '{{ $PWD }}'
    suite: suites/app.yaml
  schedules: []
  triggers:
  - name: Run app after a change
    expect:
    - evalcore.suite.changed
    match:
      prefect.resource.id: evalcore.suite.app
    parameters:
      options:
        trigger: change
        occasion: '{{ event.payload.digest }}'
  work_pool:
    name: evalcore
    job_variables:
      working_dir: '{{ $PWD }}'
      env: *id001
- name: recorded
  entrypoint: evalcore.flows.evaluation.evaluation_flow
  description: Checks the answers stored in the dataset. Needs no model and no key.
  tags:
  - evalcore
  parameters:
    project: '{{ $PWD }}'
    suite: suites/recorded.yaml
  schedules: []
  triggers: []
  work_pool:
    name: evalcore
    job_variables:
      working_dir: '{{ $PWD }}'
      env: *id001
- name: support
  entrypoint: evalcore.flows.evaluation.evaluation_flow
  description: Asks a small local model the English questions. Needs the extra `local`, but no key.
  tags:
  - evalcore
  parameters:
    project: '{{ $PWD }}'
    suite: suites/support.yaml
  schedules:
  - cron: 0 2 * * *
    timezone: UTC
    parameters:
      options:
        trigger: schedule
  triggers:
  - name: Run support after a change
    expect:
    - evalcore.suite.changed
    match:
      prefect.resource.id: evalcore.suite.support
    parameters:
      options:
        trigger: change
        occasion: '{{ event.payload.digest }}'
  work_pool:
    name: evalcore
    job_variables:
      working_dir: '{{ $PWD }}'
      env: *id001
- name: production
  entrypoint: evalcore.flows.monitoring.monitor_flow
  description: Checks the events of production.yaml for incidents.
  tags:
  - evalcore
  parameters:
    project: '{{ $PWD }}'
    monitor: monitors/production.yaml
  schedules:
  - cron: 5 * * * *
    timezone: UTC
    parameters: {}
  triggers: []
  work_pool:
    name: evalcore
    job_variables:
      working_dir: '{{ $PWD }}'
      env: *id001
- name: weekly
  entrypoint: evalcore.flows.feedback.weekly_flow
  description: Reports last week's feedback, then exports the training data.
  tags:
  - evalcore
  parameters:
    project: '{{ $PWD }}'
  schedules:
  - cron: 0 6 * * 1
    timezone: UTC
    parameters: {}
  triggers: []
  work_pool:
    name: evalcore
    job_variables:
      working_dir: '{{ $PWD }}'
      env: *id001
- name: training-data
  entrypoint: evalcore.flows.feedback.export_flow
  description: Writes training files from feedback.
  tags:
  - evalcore
  parameters:
    project: '{{ $PWD }}'
  schedules: []
  triggers: []
  work_pool:
    name: evalcore
    job_variables:
      working_dir: '{{ $PWD }}'
      env: *id001
- name: hourly
  entrypoint: evalcore.flows.experiments.experiments_flow
  description: Analyses the running experiments and announces those that are decided.
  tags:
  - evalcore
  parameters:
    project: '{{ $PWD }}'
  schedules:
  - cron: 20 * * * *
    timezone: UTC
    parameters: {}
  triggers: []
  work_pool:
    name: evalcore
    job_variables:
      working_dir: '{{ $PWD }}'
      env: *id001
- name: project
  entrypoint: evalcore.flows.housekeeping.housekeeping_flow
  description: Runs changed suites, ends dead runs and sends waiting notifications.
  tags:
  - evalcore
  parameters:
    project: '{{ $PWD }}'
  schedules:
  - cron: '*/5 * * * *'
    timezone: UTC
    parameters: {}
  triggers: []
  work_pool:
    name: evalcore
    job_variables:
      working_dir: '{{ $PWD }}'
      env: *id001
