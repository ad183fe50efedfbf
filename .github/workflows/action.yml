name: Action

on:
  pull_request:
    paths: [action.yml, "action/*", .github/workflows/action.yml]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: A replaced network fails
        id: unapproved
        continue-on-error: true
        uses: ./
        with:
          working-directory: testdata/aws-upstream-vpc-chain
          plan: plan.json
      - name: It failed with a report
        env:
          OUTCOME: ${{ steps.unapproved.outcome }}
          REPORT: ${{ steps.unapproved.outputs.markdown }}
        run: test "$OUTCOME" = failure && grep -q 'check failed' "$REPORT"
      - name: One approval passes it
        uses: ./
        with:
          working-directory: testdata/aws-upstream-vpc-chain
          plan: plan.json
          allow: module.network.aws_vpc.this
