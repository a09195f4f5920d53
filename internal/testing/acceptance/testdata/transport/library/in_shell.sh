#!/bin/sh
. "$1"
echo "in_shell $word" >>"$LAB_DIR/work/journal"
printf '{"word": "%s"}\n' "$word"
