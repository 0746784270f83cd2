//! The campaign's own thread: it starts the workers, stores what they find, and obeys requests.

use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::board::Board;
use super::schedule::Next;
use super::search::{self, Found};
use super::{Event, Plan, Summary};
use crate::domain::{Comparison, Seed, Stage, Status, Tally};
use crate::generate::{Candidate, Queued};
use crate::process::{self, Cancelled};
use crate::store::{Filed, Keep, Key, Mark, Store};
use crate::toolchain::Pins;

/// How long findings gather before one commit stores them all.
const TICK: Duration = Duration::from_millis(100);
const SAMPLE_EVERY: Duration = Duration::from_secs(1);

pub fn run(plan: Plan, store: &Store, events: &SyncSender<Event>) -> (Summary, Result<()>) {
    let board = match resume(plan, store) {
        Ok(board) => board,
        Err(error) => return (Summary::default(), Err(error)),
    };
    let mut dispatcher = Dispatcher {
        board: &board,
        store,
        events,
        sampled: Instant::now(),
        causes: 0,
    };
    let result = std::thread::scope(|scope| {
        let (sender, found) = sync_channel(64 * board.plan.workers);
        let start = |_| {
            std::thread::Builder::new().spawn_scoped(scope, {
                let (board, sender) = (&board, sender.clone());
                move || work(board, &sender)
            })
        };
        let workers: Vec<_> = (0..board.plan.workers).map(start).collect();
        drop(sender);
        let dispatched = dispatcher.run(found);
        board.plan.lab.control.cancel();
        workers.into_iter().fold(dispatched, |result, worker| {
            result.and(worker?.join().unwrap_or(Ok(())))
        })
    });
    let failure = {
        let mut state = board.state();
        let is_exhausted = state.is_exhausted;
        state.failure.take().filter(|_| is_exhausted)
    };
    (
        dispatcher.summary(),
        result.and(failure.map_or(Ok(()), |problem| Err(problem.into()))),
    )
}

fn resume(plan: Plan, store: &Store) -> Result<Board> {
    // Requests left for an earlier owner are stale.
    store.take_requests()?;
    let own = store
        .get(Key::SEED)?
        .unwrap_or_else(|| Seed(rand::random()).nth(0));
    store.write(|writer| writer.set(Key::SEED, &own))?;
    let seed = plan.seed.unwrap_or(own);
    let board = Board::new(
        plan,
        seed,
        store.get(Key::LIVE)?.unwrap_or_default(),
        store.get(Key::CURSORS)?.unwrap_or_default(),
    );
    let pins = board.state().pins.clone();
    let lab = board.plan.lab.pinned(pins.clone());
    board
        .plan
        .comparisons
        .iter()
        .flat_map(Comparison::builds)
        .for_each(|build| _ = lab.identify(build));
    store
        .culprits()?
        .iter()
        .for_each(|(family, culprit)| _ = board.state().lore.recall(*family, culprit));
    for cause in store
        .causes()?
        .iter()
        .filter(|cause| cause.status.is_active())
        .take(500)
    {
        let finding = store.finding(&cause.best)?;
        // What is picked up from the store runs only under a comparison of this campaign, and with a harmless context.
        if crate::language::is_plain_context(finding.program.context()) {
            board.offer(&finding);
            // A reduced finding has only the reference that counted.
            let is_ours = |ours: &Comparison| {
                let (theirs, sides) = (
                    &finding.judgement.comparison,
                    finding.judgement.sides().map(|side| &side.build),
                );
                (ours.kind, &ours.suspect, ours.language)
                    == (theirs.kind, &theirs.suspect, theirs.language)
                    && (finding.is_reduced || ours.threshold == theirs.threshold)
                    && theirs
                        .builds()
                        .chain(sides)
                        .all(|build| ours.builds().any(|own| own == build))
            };
            let is_current = || {
                finding.judgement.sides().iter().all(|side| {
                    lab.identify(&side.build)
                        .is_ok_and(|now| now == side.compiler)
                })
            };
            if board.plan.triage
                && finding.judgement.measure == board.plan.lab.measure
                && board.plan.comparisons.iter().any(is_ours)
                && is_current()
            {
                let mut candidate = Candidate::new((*finding.program).clone(), Vec::new());
                candidate.ancestors.extend(
                    finding
                        .judgement
                        .against
                        .as_ref()
                        .map(|id| store.program(id))
                        .transpose()?,
                );
                let is_harmless = candidate
                    .ancestors
                    .iter()
                    .all(|parent| parent.context() == finding.program.context())
                    && (finding.is_reduced || crate::explain::has_known_flags(&lab, &finding)?);
                if is_harmless {
                    board
                        .state()
                        .triage
                        .take(&Found::new(finding, candidate, None, pins.clone()), true);
                }
            }
        }
    }
    Ok(board)
}

fn work(board: &Board, found: &SyncSender<Found>) -> Result<()> {
    process::lower_priority();
    let control = &board.plan.lab.control;
    let result = (|| loop {
        control.proceed()?;
        match board.next() {
            Next::Batch(batch) => search::run(board, &batch, found)
                .or_else(|error| board.weather(&batch.pins, &batch.comparisons, error))?,
            Next::Triage(job) => super::triage::run(board, *job, found)?,
            Next::Wait => match board.spare_job() {
                Some(job) => super::triage::run(board, job, found)?,
                None => std::thread::sleep(TICK / 2),
            },
            Next::Done => return anyhow::Ok(()),
        }
    })();
    match result {
        Err(error) if !error.is::<Cancelled>() => {
            control.cancel();
            Err(error)
        }
        _ => Ok(()),
    }
}

struct Dispatcher<'a> {
    board: &'a Board,
    store: &'a Store,
    events: &'a SyncSender<Event>,
    sampled: Instant,
    causes: u64,
}

impl Dispatcher<'_> {
    /// Returns when the last worker has gone.
    fn run(&mut self, found: Receiver<Found>) -> Result<()> {
        let board = self.board;
        self.save(&[])?;
        loop {
            let (mut arrived, due) = (Vec::new(), Instant::now() + TICK);
            let ended = loop {
                match found.recv_timeout(due.saturating_duration_since(Instant::now())) {
                    Ok(one) if Instant::now() < due => arrived.push(one),
                    Ok(one) => {
                        arrived.push(one);
                        break false;
                    }
                    Err(error) => break error == RecvTimeoutError::Disconnected,
                }
            };
            if board
                .plan
                .until
                .time
                .is_some_and(|most| self.board.started.elapsed() >= most)
            {
                board.plan.lab.control.cancel();
            }
            let requests = self.store.take_requests()?;
            let sampled = (ended || self.sampled.elapsed() >= SAMPLE_EVERY) && self.sample();
            let changed = !requests.is_empty() || !arrived.is_empty() || sampled || ended;
            requests.into_iter().for_each(|request| board.obey(request));
            if changed {
                board.timed(&Pins::default(), Stage::Store, None, |_| {
                    self.save(&arrived)
                })?;
            }
            if ended {
                return Ok(());
            }
        }
    }

    /// Time spent paused does not count.
    fn sample(&mut self) -> bool {
        let seconds = std::mem::replace(&mut self.sampled, Instant::now())
            .elapsed()
            .as_secs_f64();
        let running = !self.board.state().live.paused;
        if running {
            self.board.sample(seconds.max(0.001), self.causes);
        }
        running
    }

    /// The cursors go into the same commit as the findings, so no program is searched twice after a crash.
    fn save(&mut self, arrived: &[Found]) -> Result<()> {
        let filed = self.store.write(|writer| {
            let mut all = Vec::new();
            for Found {
                finding,
                candidate,
                generator,
                start,
                ..
            } in arrived
            {
                let mut filed = writer.put_finding(
                    finding,
                    if start.is_some() {
                        Keep::Always
                    } else {
                        Keep::IfRoom
                    },
                )?;
                if let Some(start) = start.as_ref().filter(|start| start.id() != finding.id()) {
                    writer.put_finding(start, Keep::Always)?;
                    writer.join(start, finding)?;
                }
                if filed.is_kept {
                    candidate
                        .ancestors
                        .iter()
                        .try_for_each(|ancestor| writer.put_program(ancestor))?;
                }
                if filed.opened_cause
                    && finding
                        .culprit()
                        .is_some_and(|culprit| self.board.plan.ignore.contains(&culprit.name))
                {
                    writer.mark(&Mark {
                        cause: finding.cause(),
                        status: Status::WontFix,
                        note: "ignored by the config".to_owned(),
                    })?;
                    filed.status = Status::WontFix;
                }
                // With triage, a shape only stands in until the real cause is known.
                let is_cause = filed.opened_cause
                    && (!self.board.plan.triage
                        || finding.explanation.is_some()
                        || finding.judgement.failed().is_some());
                generator.iter().for_each(|&generator| {
                    self.board.count(
                        generator,
                        Tally {
                            findings: (filed.is_new && start.is_none()).into(),
                            causes: is_cause.into(),
                            ..Tally::default()
                        },
                    )
                });
                all.push(filed);
            }
            let (live, cursors) = {
                let mut state = self.board.state();
                if all.iter().any(|filed| filed.opened_cause) {
                    state.live.last_new = Some(state.live.seconds);
                }
                (state.live.clone(), state.cursors.clone())
            };
            if let Some(guide) = &self.board.plan.guide {
                for Queued { program, units } in guide.take_unsaved() {
                    // The steps before it may not have been stored.
                    let mut program = std::sync::Arc::unwrap_or_clone(program);
                    program.origin.parent = None;
                    writer.enqueue(&guide.compiler.name, &program, &units)?;
                }
            }
            writer.set(Key::LIVE, &live)?;
            writer.set(Key::CURSORS, &cursors)?;
            Ok(all)
        })?;
        self.causes = self.store.cause_count()?;
        for (found, filed) in arrived.iter().zip(filed) {
            self.learn(found, filed);
            self.announce(found, filed)?;
        }
        let notices = {
            let mut state = self.board.state();
            // The campaign is about to end with this as its error.
            let last_word = state
                .failure
                .as_ref()
                .filter(|_| state.is_exhausted)
                .map(crate::domain::Problem::line);
            std::mem::take(&mut state.notices)
                .into_iter()
                .filter(move |notice| Some(notice) != last_word.as_ref())
        };
        notices.for_each(|notice| self.emit(Event::Notice(notice)));
        self.emit(Event::Progress(self.summary()));
        Ok(())
    }

    /// Queues a finding for triage, and rewards what brought a new cause.
    fn learn(&self, found: &Found, filed: Filed) {
        let (board, finding) = (self.board, &found.finding);
        if !board.plan.triage {
            return;
        }
        let is_new_culprit = !found.is_counted && board.state().lore.learn(finding);
        if filed.is_kept && !filed.status.is_quiet() {
            board.state().triage.take(found, filed.is_best);
        }
        if filed.opened_cause && finding.culprit().is_some() {
            // A known culprit on one more compiler is worth less than a new one.
            let earned = if is_new_culprit { 1.0 } else { 0.3 };
            board.steering.learn(&found.candidate.tags, 0.0, earned);
            board
                .generators
                .learn(finding.program.origin.row().as_slice(), 0.0, earned);
            board
                .comparisons
                .learn(&[finding.judgement.comparison.to_string()], 0.0, earned);
        }
    }

    fn announce(&self, Found { finding, start, .. }: &Found, filed: Filed) -> Result<()> {
        if filed.status.is_quiet() {
            return Ok(());
        }
        let (id, cause) = (finding.id(), finding.cause());
        match start {
            Some(start) => self.emit(Event::Reduced {
                id,
                cause,
                start: start.id(),
            }),
            None if filed.is_new && filed.is_kept => self.emit(Event::Finding { id, cause }),
            None => {}
        }
        if filed.opened_cause {
            // A later finding of the same commit may have emptied it again.
            let cause = self.store.cause(&finding.cause())?;
            self.emit(Event::Cause {
                title: cause.title(),
                label: cause.label(),
                id: cause.id,
            });
        }
        if filed.is_best && start.is_none() {
            self.board.offer(finding);
        }
        Ok(())
    }

    fn emit(&self, event: Event) {
        // Nobody listening is no reason to stop.
        let _ = self.events.send(event);
    }

    fn summary(&self) -> Summary {
        let children_cpu = self.board.plan.lab.control.cpu();
        let state = self.board.state();
        Summary {
            coverage: state.live.coverage,
            tally: state.tally,
            causes: self.causes,
            elapsed: self.board.started.elapsed(),
            children_cpu,
        }
    }
}
