name: ownerrbac
description: Check that an operator's roles grant what its owner references need, and annotate the lines at fault.
branding:
  icon: shield
  color: blue
inputs:
  command:
    description: The command to run, check or preflight.
    default: check
  args:
    description: Further flags and packages, parted by white space.
    default: ""
  fail-on:
    description: Codes of findings that fail the job though they are no errors, or warning or unread, parted by white space.
    default: ""
  working-directory:
    description: The operator's folder in the repository.
    default: .
runs:
  using: composite
  steps:
    - name: Build ownerrbac
      shell: bash
      env:
        # The job's Go may be older than this module asks for.
        GOTOOLCHAIN: auto
        GOWORK: "off"
        GOFLAGS: -buildvcs=false
      run: go build -C "$GITHUB_ACTION_PATH" -o "$RUNNER_TEMP/ownerrbac/" ./cmd/ownerrbac
    - name: Run ownerrbac
      shell: bash
      # Inputs arrive as variables, so that none is read as shell code.
      env:
        COMMAND: ${{ inputs.command }}
        ARGS: ${{ inputs.args }}
        FAIL_ON: ${{ inputs.fail-on }}
        DIRECTORY: ${{ inputs.working-directory }}
      run: |
        set -o noglob
        for selector in ${FAIL_ON//,/ }; do ARGS="--fail-on=$selector $ARGS"; done
        # shellcheck disable=SC2086
        "$RUNNER_TEMP/ownerrbac/ownerrbac" -C "$DIRECTORY" "$COMMAND" --format github $ARGS
