#!/bin/sh
# Stands in for a coding tool, at next to no cost of its own. $1 is a folder shared with the benchmark.
date +%s.%N > "$1/$ACC_RUN.new" && mv "$1/$ACC_RUN.new" "$1/$ACC_RUN.started"
read -r _prompt
read -r order
case $order in
*flood*) cat "$1/flood" ;;
esac
echo '{"type":"result","is_error":false,"result":""}'
cat > /dev/null
date +%s.%N > "$1/$ACC_RUN.ended"
