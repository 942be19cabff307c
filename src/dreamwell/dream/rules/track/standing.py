"""How the claims stand: the track record and freshness passes, joined to what earlier dreams stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from dreamwell.database.connection import Database
from dreamwell.dream.changes import COVERED
from dreamwell.dream.journal import decided_changes, load_dream
from dreamwell.dream.proposal import Evidence, Findings, Lead, Proposal, Target
from dreamwell.dream.record import Record
from dreamwell.dream.report import Change, Dream, Refused, Standing
from dreamwell.dream.rules.track import freshness
from dreamwell.dream.rules.track import proposals as track_record
from dreamwell.dream.rules.track.ages import Ages
from dreamwell.dream.rules.track.exposure import consequences, find_shown
from dreamwell.recall.scores import Score, claim_key, save_scores, scores_of

_NAMED = 3


class Standings:
    """One dream's account of them: `record`, then `track`, then `close`."""

    def __init__(self, database: Database, record: Record, dream: Dream) -> None:
        self._database, self._dream = database, dream
        self._earlier = scores_of(database, dream.store)
        self.record = replace(record, due=freshness.already_due(record, self._earlier, dream.inputs.depends))
        self._shown = find_shown(self.record)
        self._tracked: dict[Target, Score] = {}
        self.left_out: list[Refused] = []
        """The other rules' proposals that `track` has dropped."""

    def track(self, rules: Findings) -> Findings:
        """The other rules' findings, with those of the track record."""
        read = cache(lambda id: load_dream(self._database, id).inputs.sessions)
        accepted = [
            track_record.Accepted(each.change, each.time, read(each.dream))
            for each in decided_changes(self._database, self._dream.store, "accepted")
            if each.change.evidence
        ]
        ages = Ages(self._database, self._dream)
        found, self._tracked = track_record.assess(
            self.record, accepted, self._shown, rules, ages.known_since
        )
        # A change to a claim covers its copy in the index, which another pass may have found alone.
        copies = {target for proposal in found.proposals for target in proposal.targets[1:]}
        ended = track_record.ended_errors(accepted)
        others = []
        for proposal in rules.proposals:
            if proposal.targets and proposal.targets[0] in copies:
                self.left_out.append(Refused(proposal.summary, COVERED))
            elif track_record.is_retired(proposal, ended):
                self.left_out.append(Refused(proposal.summary, "retired before, with no new failure since"))
            else:
                others.append(proposal)
        proposals = (*others, *found.proposals)
        return Findings(proposals, (*found.leads, *rules.leads), rules.verdicts)

    def close(
        self, changes: Sequence[Change], rules: Findings, advised: Sequence[Proposal], *, save: bool
    ) -> tuple[list[Lead], tuple[Standing, ...], list[str]]:
        """The leads, standings and remarks for the report."""
        record = self.record
        support: dict[tuple[str, int], list[Evidence]] = defaultdict(list)
        for verdict in (each for each in rules.verdicts if each.result == "supported"):
            support[verdict.path, verdict.line] += verdict.evidence
        # A model that confirms what is confirmed already changes nothing, but it has checked.
        for proposal in (each for each in advised if each.action == "confirm"):
            for target in proposal.targets:
                support[target.path, target.claim.start] += proposal.evidence
        fresh = freshness.assess(
            record, self._tracked, self._earlier, self._dream.inputs.depends, self._shown, support
        )
        if save:
            save_scores(self._database, self._dream.store, fresh.scores)
        # A claim's copies share one score, and are reported once.
        tried = {id(score): target for target, score in reversed(self._tracked.items()) if score.came_up}
        standings = tuple(
            Standing(
                record.notes[target.path].hash, target.claim.start, fresh.scores[claim_key(target.claim)]
            )
            for target in dict.fromkeys([*fresh.due, *reversed(tried.values())])
        )
        first = [f"{freshness.place(target)} ({why})" for target, why in fresh.due.items()]
        more = f"; and {len(first) - _NAMED} more" if len(first) > _NAMED else ""
        remarks = [f"Due for a check: {'; '.join(first[:_NAMED])}{more}."] if first else []
        return [*consequences(record, self._shown, changes), *fresh.leads], standings, remarks
