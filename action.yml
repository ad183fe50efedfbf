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
  var-file:
    description: The variable files that the plan was made with, one on each line
    default: ""
  base:
    description: >-
      The configuration before this change. auto fetches the pull request's base, none uses none, and
      anything else is a git revision or a folder that is there already
    default: auto
  comment:
    description: Whether to keep the report in one comment on the pull request (true or false)
    default: "false"
  comment-key:
    description: Gates with different keys keep different comments. By default the workflow, job, folder and plan
    default: ""
  token:
    description: The token that fetches the base and writes the comment
    default: ${{ github.token }}
  program:
    description: A tfsleuth that is already installed. By default the release of this action's version is downloaded
    default: ""
  releases:
    description: The URL under which vX.Y.Z/SHA256SUMS and the archives lie. By default the releases of this action's repository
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
  html:
    description: The path of the HTML report. Empty where no report was made
    value: ${{ steps.check.outputs.html }}

# Inputs can hold a pull request's text, so they reach the scripts only as variables.
runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        INPUT_PROGRAM: ${{ inputs.program }}
        INPUT_RELEASES: ${{ inputs.releases }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: bash "$GITHUB_ACTION_PATH/action/install"

    - if: steps.install.outputs.build != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.install.outputs.build }}
        key: ${{ steps.install.outputs.key }}
    - id: build
      if: steps.install.outputs.build != ''
      shell: bash
      env:
        BUILD: ${{ steps.install.outputs.build }}
        PROGRAM: ${{ steps.install.outputs.program }}
      run: bash "$GITHUB_ACTION_PATH/action/build"
    # Saved now, since a job whose gate fails would save nothing at its end.
    - if: steps.build.outputs.built == 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.install.outputs.build }}
        key: ${{ steps.install.outputs.key }}

    - id: base
      if: inputs.base == 'auto' && (github.base_ref || github.event.merge_group.base_sha)
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        # The branch, since the event's base.sha can be older than the merge that is checked out.
        TARGET: ${{ github.base_ref || github.event.merge_group.base_sha }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/action/base"

    - id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        MERGE_BASE: ${{ steps.base.outputs.commit }}
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_ALLOW_PARTIAL: ${{ inputs.allow-partial }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_VAR_FILE: ${{ inputs.var-file }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_COMMENT: ${{ inputs.comment }}
      run: bash "$GITHUB_ACTION_PATH/action/check"

    - if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number }}
      shell: bash
      env:
        NUMBER: ${{ github.event.pull_request.number }}
        REPORT: ${{ steps.check.outputs.markdown }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_PLAN: ${{ inputs.plan }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: bash "$GITHUB_ACTION_PATH/action/comment"
