name: tfsleuth check
description: Fail a job when a Terraform or OpenTofu plan destroys something by accident, and say why
branding:
  icon: shield
  color: purple

inputs:
  plan:
    description: The plan, and any other inputs such as the configuration's folder, one on each line
    required: true
  working-directory:
    description: The folder to run in. Paths are relative to it
    default: .
  allow:
    description: Addresses to approve for this run, each with its chain, one on each line
    default: ""
  allow-partial:
    description: Whether to accept a plan that was made with -target (true or false)
    default: "false"
  fail-on:
    description: The least severity that fails (error or warning). By default the settings decide
    default: ""
  config:
    description: The settings file. By default the nearest tfsleuth.toml
    default: ""
  program:
    description: A tfsleuth that is already installed. By default it is built from this action's source
    default: ""

outputs:
  passed:
    description: true or false
    value: ${{ steps.check.outputs.passed }}
  markdown:
    description: The path of the report for a pull request's comment. Empty where no report was made
    value: ${{ steps.check.outputs.markdown }}
  sarif:
    description: The path of the SARIF report. Empty where no report was made
    value: ${{ steps.check.outputs.sarif }}
  json:
    description: The path of the JSON report. Empty where no report was made
    value: ${{ steps.check.outputs.json }}

runs:
  using: composite
  steps:
    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs can hold a pull request's text, so they reach the script only as variables.
      env:
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_ALLOW_PARTIAL: ${{ inputs.allow-partial }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_PROGRAM: ${{ inputs.program }}
      run: bash "$GITHUB_ACTION_PATH/.ci/action"
