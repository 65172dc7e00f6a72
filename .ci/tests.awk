# Shortens the output of `go test -v` to its failures, its skips with their reasons, and a count.
/^=== (RUN|CONT|NAME|PAUSE)/ { current = $3; next }
/^ *--- PASS/ { passed++; next }
/^ *--- SKIP/ { skipped++; printf "skipped %s: %s\n", $3, reason[$3]; next }
/^ *--- FAIL/ { failed++; printf "FAILED %s\n%s", $3, said[$3]; next }
/^    [a-z0-9_]+\.go:[0-9]+: / && !/^    testscript\.go/ { reason[current] = substr($0, index($0, ": ") + 2) }
/^    / { said[current] = said[current] $0 "\n"; next }
/^PASS$|no test files/ { next }
{ print }
END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }
