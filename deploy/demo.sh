#!/bin/sh
# The demo profile. Generated posts must neither join real ones nor arrive again at each start.
set -eu
status=$(upswell status --format json)
held=$(printf %s "$status" | python -c '
import json, sys
status = json.load(sys.stdin)
print(bool(status["posts"]["read"] or status["orders"]["first_day"]))')
if [ "$held" = True ]; then
    echo "This stack already holds data, so the demo adds none."
else
    exec upswell demo --kafka "$@"
fi
