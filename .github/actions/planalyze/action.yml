name: Get Planalyze
description: Puts the version that .github/planalyze-source names on the PATH, from a cache if it can.
runs:
  using: composite
  steps:
    - id: source
      run: bash "$GITHUB_ACTION_PATH/tool.sh" key >>"$GITHUB_OUTPUT"
      shell: bash
    - id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/planalyze
        key: ${{ steps.source.outputs.key }}
    - if: steps.cache.outputs.cache-hit != 'true'
      run: bash "$GITHUB_ACTION_PATH/tool.sh" install "$RUNNER_TEMP/planalyze"
      shell: bash
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/planalyze
        key: ${{ steps.source.outputs.key }}
    - run: echo "$RUNNER_TEMP/planalyze/bin" >>"$GITHUB_PATH" # zizmor: ignore[github-env] a fixed path
      shell: bash
