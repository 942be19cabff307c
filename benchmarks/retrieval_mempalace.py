"""Run by mempalace's own Python: mine a folder, then answer each line, `[query, hits]`, with its defaults."""

import json
import sys
from contextlib import redirect_stdout
from io import StringIO


def main(sessions, palace):
    from mempalace.convo_miner import mine_convos
    from mempalace.searcher import search_memories

    with redirect_stdout(StringIO()):
        mine_convos(sessions, palace)
    for line in sys.stdin:
        query, hits = json.loads(line)
        found = search_memories(query, palace, n_results=hits)
        if found.get("error"):
            raise SystemExit(found["error"])
        print(json.dumps([(hit["source_file"], hit["text"]) for hit in found["results"]]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
