#!/bin/sh
# Prints the licences of Go and of the modules that binexec contains, from the module cache.
set -eu
export LC_ALL=C

# show TITLE FILE
show() {
	printf '\n========================================================================\n%s\n\n' "$1"
	cat "$2"
}

# licences DIR prints the paths of those in a directory.
licences() {
	find "$1" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' -o -name PATENTS \) ! -name '*.go'
}

packages=$(go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}}|{{.Version}}|{{.Dir}}|{{$.Dir}}{{end}}{{end}}' ./cmd/binexec)

# A package may have a licence of its own, or share one with others below the module's root.
files=$(echo "$packages" | while IFS='|' read -r module version root dir; do
	if [ -z "$(licences "$root")" ]; then
		echo "$module has no licence file in $root" >&2
		exit 1
	fi
	while [ ${#dir} -ge ${#root} ]; do
		licences "$dir" | while read -r file; do echo "$module $version, ${file#"$root"/}|$file"; done
		dir=${dir%/*}
	done
done)

# Some distributions take the licence out of Go's tree. golang.org/x/sys has the same one.
go_licence=$(go env GOROOT)/LICENSE
[ -f "$go_licence" ] || go_licence=$(go list -m -f '{{.Dir}}' golang.org/x/sys)/LICENSE

echo 'The binexec program contains the following software of others.'
show "Go's runtime and standard library, $(go env GOVERSION)" "$go_licence"
echo "$files" | sort -u | while IFS='|' read -r title file; do show "$title" "$file"; done
