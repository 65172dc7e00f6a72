#!/bin/sh
# install.sh BUILD ROOT lays out BUILD/binexec and all that goes with it below ROOT, such as /usr/local. It needs no Go.
set -eu
umask 022
binexec=$1/binexec root=$2
share=$root/share

mkdir -p "$root/bin" "$share/doc/binexec/docs" "$share/doc/binexec/examples" "$share/bash-completion/completions" "$share/zsh/site-functions" "$share/fish/vendor_completions.d"
install -m 755 "$binexec" "$root/bin"
install -m 644 ./*.md "$1/third-party-notices.txt" "$share/doc/binexec"
install -m 644 docs/*.md "$share/doc/binexec/docs"
# Of the source, only the examples are installed. A link to any other part becomes its path.
sed -i -E 's#\[([^][]+)\]\(\.\./((bench|binexec|cfgrecover|cmd|lift|packaging|posixmodel|search|testbins)/[^)]*)\)#\1 (`\2` in the source)#g' "$share"/doc/binexec/docs/*.md
install -m 644 examples/* "$share/doc/binexec/examples"
"$binexec" manual "$share/man/man1"
"$binexec" completion bash >"$share/bash-completion/completions/binexec"
"$binexec" completion zsh >"$share/zsh/site-functions/_binexec"
"$binexec" completion fish >"$share/fish/vendor_completions.d/binexec.fish"
