#!/bin/bash
# Writes the fixtures in this directory. Run it with release 0.1.0 (commit 03ddf66) installed, and with no other.
set -euo pipefail
fixture_directory=$(cd "$(dirname "$0")" && pwd)
cd "$(mktemp -d)"

cat > replies.csv <<'END'
text,group,id,count,approved,heard_as
I'm on my way.,leaving,007,40,yes,wheels are rolling|setting off
On my way!,leaving,,2,yes,
I'll be there in <d> minutes.,eta,E1,1200,yes,
I can make it.,can,,,yes,
I can't make it.,cannot,,,yes,
Meet me at <place> at <time>.,meeting,,,yes,
Call <name> for me.,calling,,,yes,
I’m at the café.,café,,,yes,
=) see you soon,soon,,,yes,
I'm parked by the oak tree.,,,,yes,
I'm parked by the elm tree.,,,,yes,
Buy milk.,,,,no,
END

printf 'raw\tclean\n' | tee german.tsv > english.tsv
printf '%s\t%s\n' 'wir gehn los' 'wir gehen los' 'wir sehn uns' 'wir sehen uns' \
    'vllt drehen wir' 'vielleicht drehen wir' >> german.tsv
printf '%s\t%s\n' 'at the dpt now' 'at the depot now' 'back to the dpt' 'back to the depot' \
    'the dpt is closed' 'the depot is closed' >> english.tsv

# Logs of a recogniser whose last hypothesis is the correct one, so that adaptation changes the weights.
python - <<'END'
import json
from itertools import permutations

transcripts = {
    "leaving": "i'm on my way now",
    "eta": "be there in ten minutes",
    "can": "yes i can make it",
    "meeting": "meet me at the station at six",
    "calling": "call maria for me",
    "café": "i'm at the cafe",
    "soon": "see you soon",
}
with open("logs.jsonl", "w") as file:
    for prefix in ("", "okay ", "well "):
        for group, other_group in permutations(transcripts, 2):
            correct, incorrect = prefix + transcripts[group], transcripts[other_group]
            for hypotheses in ([incorrect, correct], [correct]):
                print(json.dumps({"hypotheses": hypotheses, "group": group}), file=file)
END

dashreply-train refiner --pairs english.tsv --out english_models
dashreply-train refiner --pairs german.tsv --language de --out german_models
dashreply-train ranker --nbest logs.jsonl --templates replies.csv --out german_models
dashreply-export --templates replies.csv --models german_models --out replies.bundle --grouped grouped.xlsx
dashreply-export --templates replies.bundle --out unused.bundle --grouped grouped.csv

cp grouped.xlsx grouped.csv "$fixture_directory"
tar --create --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner replies.bundle english_models german_models |
    xz -9e > "$fixture_directory/artifacts.tar.xz"
