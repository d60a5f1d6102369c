"""Runs the providers one after another and judges what they return."""

import contextlib
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace

from clothsim.bench.cloth import peers, workload
from clothsim.bench.cloth.measure import Measurement, measure, preload
from clothsim.bench.cloth.plan import Provider
from clothsim.bench.cloth.reference import Reference, tolerance
from clothsim.bench.cloth.rows import ClothRow
from clothsim.processes.isolation import CallFailed, CallTimedOut, IsolatedProcess

_PATIENCE_SECONDS = 180
_PATIENCE_SECONDS_PER_VERTEX = 4e-4  # five frames of the slowest peer, twice over


def run_providers(
    providers: Sequence[Provider], announce: Callable[[Provider, int], None]
) -> Generator[ClothRow, None, None]:
    """Yield a row for each provider and size as it finishes. Close the generator to stop early."""
    reference = Reference()
    with contextlib.ExitStack() as stack:
        # Imports overlap. Nothing is timed until all are done, and then one process at a time.
        processes = {
            provider: stack.enter_context(IsolatedProcess())
            for provider in providers
            if not provider.skip_reason
        }
        for wait in [process.submit(preload, provider) for provider, process in processes.items()]:
            # Whatever failed here fails again when it is measured, and is reported there.
            with contextlib.suppress(CallFailed):
                wait(_PATIENCE_SECONDS)

        for provider in providers:
            if provider.skip_reason:
                yield from (_row(provider, n, provider.skip_reason) for n in provider.sizes)
                continue
            with contextlib.ExitStack() as owned:
                owned.push(processes[provider])
                yield from _run_sizes(provider, processes[provider], owned, reference, announce)


def _run_sizes(
    provider: Provider,
    process: IsolatedProcess,
    owned: contextlib.ExitStack,
    reference: Reference,
    announce: Callable[[Provider, int], None],
) -> Iterator[ClothRow]:
    for index, size in enumerate(provider.sizes):
        announce(provider, size)
        if not process.alive:
            process = owned.enter_context(IsolatedProcess())
        patience = _PATIENCE_SECONDS + _PATIENCE_SECONDS_PER_VERTEX * size**2
        try:
            measurement = process.submit(measure, provider, size)(patience)
        except CallFailed as failure:
            yield replace(_row(provider, size, str(failure)), status="failed")
            if isinstance(failure, CallTimedOut):
                later = provider.sizes[index + 1 :]
                yield from (_row(provider, n, f"it hung at {size}²") for n in later)
                return
            # An error can leave a device unusable, so the next size starts afresh.
            process.close()
        else:
            yield judge(provider, size, measurement, reference)


def judge(
    provider: Provider, size: int, measurement: Measurement, reference: Reference
) -> ClothRow:
    """A row that is `ok` only if the timed run ended up where the reference did."""
    frame = measurement.checked_frame
    gravity = peers.PEER_GRAVITY[provider.backend] if provider.is_peer else workload.GRAVITY
    allowed = tolerance(size, frame)
    error, reason = math.nan, ""
    if measurement.positions.shape != (size**2, 3):
        reason = f"positions have shape {measurement.positions.shape}, not {(size**2, 3)}"
    else:
        error = reference.error(measurement.positions, size, frame, gravity)
        if not (measurement.stayed_finite and math.isfinite(error)):
            reason = "positions are not finite"
        elif error > allowed:
            reason = (
                f"{error:.2g} m from the reference at frame {frame}; the limit is {allowed:.2g}"
            )
    return replace(
        _row(provider, size, reason),
        status="failed" if reason else "ok",
        median_ms=measurement.timing.median_ms,
        spread_ms=measurement.timing.spread_ms,
        timed_frames=measurement.timing.samples,
        compile_seconds=measurement.compile_seconds,
        max_error=error if math.isfinite(error) else None,
        tolerance=allowed,
        checked_frame=frame,
    )


def _row(provider: Provider, size: int, reason: str) -> ClothRow:
    """A row with no figures, skipped until the caller says otherwise."""
    return ClothRow(
        provider=provider.name,
        backend=provider.backend,
        device=provider.device,
        device_name=provider.device_name,
        size=size,
        status="skipped",
        reason=reason,
    )
