# shellcheck shell=bash
# Sourced by the scripts that take packages from another Debian suite without installing them.

# debian_mirror prints the mirror that this machine gets Debian from, in either format of apt's sources.
debian_mirror() {
  local file
  for file in /etc/apt/sources.list.d/debian.sources /etc/apt/sources.list; do
    [[ -f $file ]] || continue
    if awk '$1 == "URIs:" || $1 == "deb"' "$file" | grep -o '[a-z+]*://[^ ]*' | awk 'NR == 1 {print} END {exit !NR}'; then
      return
    fi
  done
  echo "found no Debian mirror in /etc/apt/sources.list.d/debian.sources or /etc/apt/sources.list" >&2
  return 1
}

# download_packages DIR SUITE PACKAGE leaves the package and all that it depends on in DIR/cache/archives.
# apt keeps its whole state in DIR, and starts from a system on which nothing is installed.
download_packages() {
  local dir=$1 suite=$2 package=$3
  local keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  local mirror
  mirror=$(debian_mirror)

  mkdir -p "$dir/lists/partial" "$dir/cache/archives/partial"
  : >"$dir/status"
  echo "deb [signed-by=$keyring] $mirror $suite main" >"$dir/sources.list"
  if [[ $suite == *-backports ]]; then # a backport depends on packages of the release itself
    echo "deb [signed-by=$keyring] $mirror ${suite%-backports} main" >>"$dir/sources.list"
  fi

  local apt=(
    apt-get -qq
    -o Dir::Etc::sourcelist="$dir/sources.list"
    -o Dir::Etc::sourceparts=/dev/null
    -o Dir::State::Lists="$dir/lists"
    -o Dir::State::status="$dir/status"
    -o Dir::Cache="$dir/cache"
    -o APT::Sandbox::User=root
    -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false
  )
  "${apt[@]}" update >&2
  "${apt[@]}" install -y --download-only --no-install-recommends -t "$suite" "$package" >&2
}
