rules:
  unpinned-uses:
    config:
      # GitHub's own actions follow their major version. Any other must be pinned to a commit.
      policies:
        actions/*: ref-pin
        "*": hash-pin
  # actionlint does not accept the `$/` form of a local action.
  self-repository:
    disable: true
