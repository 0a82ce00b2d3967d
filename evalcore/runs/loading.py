"""The first step: check the suite, load its dataset, start or resume the run, cut the chunks."""

import logging

from evalcore.errors import InputError
from evalcore.runs.chunking import cuts, is_batched, overlap
from evalcore.runs.job import Chunk, Job, Plan
from evalcore.runs.journal import count_answers
from evalcore.runs.manifest import Manifest, Source
from evalcore.runs.ownership import resume_run, start_run
from evalcore.runs.provenance import git_commit, package_versions, read_sources, target_key
from evalcore.runs.records import Run, find_run
from evalcore.runs.requests import Requests, prepare_requests
from evalcore.runs.results import with_repeats
from evalcore.runs.reuse import copy_answers, run_to_reuse
from evalcore.runs.session import Session, session_of
from evalcore.runs.trained import trained_warning
from evalcore.settings.credentials import without_credentials
from evalcore.store import files
from evalcore.store.cache import content_key

log = logging.getLogger(__name__)


def load(job: Job) -> Plan:
    session = session_of(job)
    store, options = session.store, job.options
    requests = prepare_requests(session)
    rescored = find_run(store, options.answers_from) if options.answers_from else None
    sources = rescored.manifest.sources if rescored else read_sources(job.suite, job.project.folder)
    key = rescored.id if rescored else target_key(job.suite, sources)
    digests = requests.digests(key)
    if trained := trained_warning(store, requests.chunks()):
        log.warning("%s", trained)
    if session.cluster is None:
        session.check()
    elif is_batched(job):
        raise InputError("With `batch: true` the provider does the work. Leave out --dask.")

    asked = digests or (requests.dataset.version, requests.samples, key)
    resume_key = content_key(job.suite.name, asked, job.suite.repeats, cuts(job))
    run, resumed = _claim(session, key, resume_key)
    manifest = _manifest(run, requests, sources, [trained] if trained else [])
    files.write_bytes(run.manifest_file, manifest.model_dump_json(indent=2).encode())
    chunks = _write_chunks(run, requests, digests)

    source = rescored or (run_to_reuse(store, key) if options.reuse and session.target else None)
    if source:
        copy_answers(source, chunks, same_request_only=not rescored)
    progress = session.progress
    progress.run, progress.total = run.id, sum(chunk.rows for chunk in chunks)
    if session.target and (resumed or options.reuse):
        progress.kept = count_answers(store, chunks)
        origin = (
            f"Resuming run {run.id}"
            if resumed
            else f"Reusing run {source.id}"
            if source
            else "No run to reuse"
        )
        log.info(
            "%s: %s of %s answers are already there.",
            origin,
            f"{progress.kept:,}",
            f"{progress.total:,}",
        )
        if session.target.caller and progress.kept:
            session.target.caller.proven = True
    at_once = session.cluster.seats(session) if session.cluster else overlap(job)
    return Plan(run.id, chunks, at_once)


def _claim(session: Session, key: str, resume_key: str) -> tuple[Run, bool]:
    store, job = session.store, session.job
    if session.gateway.run:  # This step is being retried.
        return find_run(store, session.gateway.run), session.resumed
    run = None if job.options.fresh else resume_run(store, job, resume_key, session.resources)
    session.resumed = run is not None
    run = run or start_run(
        store, job, target_key=key, resume_key=resume_key, locks=session.resources
    )
    session.work_for(run.id)
    return run, session.resumed


def _manifest(
    run: Run, requests: Requests, sources: dict[str, Source], notes: list[str]
) -> Manifest:
    session = requests.session
    job = session.job
    suite = job.suite.model_copy(update={"judge": job.suite.judge or job.project.settings.judge})
    settings = suite.model_dump(mode="json")
    for key in ("target", "judge", "scorers", "sweep"):
        settings[key] = without_credentials(settings[key])
    return Manifest(
        run=run.id,
        started=run.started,
        timezone=job.project.zone,
        suite_name=suite.name,
        suite_file=job.suite_file and str(job.suite_file),
        suite=settings,
        options=job.options,
        dataset=requests.dataset,
        scorers=session.panel.descriptions,
        sources=sources,
        git_commit=git_commit(job.project.folder),
        versions=package_versions(),
        answers=requests.samples * suite.repeats,
        notes=notes,
    )


def _write_chunks(run: Run, requests: Requests, digests: list[list[str]] | None) -> list[Chunk]:
    """Write the samples anew even for a resumed run: a reference may have been corrected."""
    chunks, first = [], 0
    for number, samples in enumerate(requests.chunks()):
        table = with_repeats(
            samples, digests[number] if digests else None, requests.session.job.suite.repeats
        )
        chunks.append(Chunk(run.id, run.work, number, first, table.num_rows))
        files.write_parquet(chunks[-1].samples, table, scratch=True)
        first += table.num_rows
    return chunks
