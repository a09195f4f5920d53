#!/bin/sh
echo "script $1" >>"$LAB_DIR/work/journal"
echo "hello $1"
