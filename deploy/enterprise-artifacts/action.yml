# Enterprise Server has only version 3 of the artifact actions, and github.com fails any job that
# names that version. So waveport's action.yml copies this file in, and only on Enterprise Server.
name: waveport's result on Enterprise Server
description: Uploads or downloads the result of a run.

inputs:
  mode:
    description: "`run` uploads, and `report` downloads."
  folder:
    description: Where result.json is, or is to be.

runs:
  using: composite
  steps:
    - if: ${{ always() && inputs.mode == 'run' }}
      uses: actions/upload-artifact@c6a3b2bd78b3985e4b2f15397fec357f0fd808de # v3.2.2-node20
      with:
        name: waveport-result
        path: ${{ inputs.folder }}/result.json
        if-no-files-found: error
        retention-days: 14

    # The API lists an artifact of this version only once its whole workflow run has ended.
    - if: ${{ inputs.mode == 'report' }}
      uses: actions/download-artifact@9bc31d5ccc31df68ecc42ccf4149144866c47d8a # v3.0.2
      continue-on-error: true # the check will say that there is none
      with:
        name: waveport-result
        path: ${{ inputs.folder }}/downloaded
