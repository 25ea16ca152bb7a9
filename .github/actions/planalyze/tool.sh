#!/usr/bin/env bash
# `key` prints the tool's cache key. `install DIR` puts the tool in DIR/bin.
set -euo pipefail
setting=.github/planalyze-source
read -r kind url pin < <(sed -e '1s/^\xef\xbb\xbf//' -e 's/\r$//' -e '/^\s*\(#\|$\)/d' "$setting") || true

case "$1 ${kind:-} ${pin:+pinned}" in
"key git pinned" | "key binary pinned" | "key checkout ")
  digest=$({
    echo "$kind $url $pin"
    uname -m
    getconf GNU_LIBC_VERSION
    [ "$kind" != checkout ] || git ls-tree HEAD Cargo.toml Cargo.lock build.rs crates site-template src
  } | sha256sum)
  echo "key=planalyze-${digest%% *}"
  ;;
"install git pinned")
  cargo install --locked --root "$2" --git "$url" --rev "$pin" planalyze
  ;;
"install checkout ")
  cargo install --locked --root "$2" --path .
  ;;
"install binary pinned")
  curl --fail --silent --show-error --location --retry 3 --create-dirs --output "$2/bin/planalyze" "$url"
  echo "$pin  $2/bin/planalyze" | sha256sum --check --quiet
  chmod +x "$2/bin/planalyze"
  ;;
*)
  echo "::error file=$setting::Say here where Planalyze comes from: 'git URL COMMIT' or 'binary URL SHA256'." >&2
  exit 2
  ;;
esac
