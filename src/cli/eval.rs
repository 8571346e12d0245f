//! `eval`: recall on public benchmarks.

mod hints;

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use loci_palace::{Mode, Progress};
use serde_json::json;

use super::app::App;
use super::filters::one_of;
use super::index;
use super::progress::{self, Unit};
use super::terminal::{BOLD, DIM, Out, PLAIN, count, paint};
use crate::eval::{
    self, BASELINE, Benchmark, Comparison, Group, Level, Metric, Outcome, Retriever, Settings,
    Summary,
};
use crate::say;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Ask LongMemEval's questions, each of its own haystack
    #[command(
        after_help = "Your own palace is not used. Example: loci eval longmemeval longmemeval_s.json"
    )]
    Longmemeval(Args),
    /// Ask LoCoMo's questions, each of its own pair of speakers
    Locomo(Args),
    /// Ask questions of your own about a folder of transcripts
    #[command(
        mut_arg("file", |file| file.help("JSON Lines, each with a `question` and the ids of the `threads` that answer it")),
        after_help = "Your own palace is not used. Example: loci eval transcripts sessions questions.jsonl"
    )]
    Transcripts {
        /// The transcripts
        folder: PathBuf,
        #[command(flatten)]
        args: Args,
    },
    /// Replay the prompts of some transcripts in order, and see which hints they would have got
    Hints(hints::Args),
    /// Fit the ranking's weights to runs that were saved with --out and --explain
    #[command(after_help = "Example: loci eval fit locomo.jsonl coding.jsonl")]
    Fit {
        /// The runs, which count equally
        #[arg(required = true)]
        runs: Vec<PathBuf>,
        /// Fit the hints' weights instead, to runs of `loci eval hints`
        #[arg(long)]
        hints: bool,
    },
    /// Say what changed between two runs that were saved with --out
    #[command(after_help = "Example: loci eval compare before.jsonl after.jsonl")]
    Compare {
        /// The first run
        before: PathBuf,
        /// The second
        after: PathBuf,
    },
}

#[derive(clap::Args)]
#[command(
    after_help = "Your own palace is not used. Example: loci eval locomo locomo10.json --out run.jsonl"
)]
pub(super) struct Args {
    /// The benchmark's JSON file
    file: PathBuf,
    /// Ask only the first N questions
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Search by words, by meaning, or by both
    #[arg(long, value_parser = one_of::<Mode>(Mode::WORDS), ignore_case = true, default_value = "hybrid")]
    mode: Mode,
    /// Have the cross-encoder read the best hits again
    #[arg(long)]
    rerank: bool,
    /// Write each question's results here, as JSON Lines
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Also write the signals of each question's best hits, for `loci eval fit`
    #[arg(long, requires = "out")]
    explain: bool,
    /// Ask each question again without each ranking signal
    #[arg(long)]
    ablate: bool,
    #[command(flatten)]
    scratch: Scratch,
}

/// The palaces that a run makes.
#[derive(clap::Args)]
struct Scratch {
    /// Another embedding model, named as for `loci model`
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Keep vectors here for the next run [default: `loci/eval` in your cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

pub(super) fn run(app: &App, command: Command) -> Result<()> {
    match command {
        Command::Longmemeval(args) => evaluate(app, &Benchmark::LongMemEval, &args),
        Command::Locomo(args) => evaluate(app, &Benchmark::LoCoMo, &args),
        Command::Transcripts { folder, args } => {
            evaluate(app, &Benchmark::Transcripts(folder), &args)
        }
        Command::Hints(args) => hints::run(app, &args),
        Command::Fit { runs, hints } => {
            let weights = if hints { eval::fit_hints(&runs)? } else { eval::fit(&runs)? };
            app.print(&weights, |out| {
                weights.iter().try_for_each(|(name, columns)| {
                    let cells: Vec<String> = columns.iter().map(|it| format!("{it:.2}")).collect();
                    writeln!(out, "{name}\t{}", cells.join("\t"))
                })
            })
        }
        Command::Compare { before, after } => {
            let comparison = eval::compare(&before, &after)?;
            app.print(&comparison, |out| describe_comparison(out, &comparison))
        }
    }
}

fn evaluate(app: &App, benchmark: &Benchmark, args: &Args) -> Result<()> {
    let limit = args.limit.map_or(usize::MAX, |limit| limit as usize);
    let (total, left_out) = survey(benchmark, args, limit)?;
    let &Args { mode, rerank, ablate, explain, .. } = args;
    let settings = Settings { mode, rerank, ablate, ..args.scratch.settings(explain)? };
    let inputs = [Some(&*args.file), benchmark.folder()];
    let mut record = args.out.as_deref().map(|path| Record::open(path, &inputs)).transpose()?;

    let bar = progress::bar("Asking (safe to interrupt)", Unit::Items, total as u64);
    let mut bars = progress::bars();
    let mut show_downloads = |progress| {
        if matches!(progress, Progress::Download { .. }) {
            bars(progress);
        }
    };
    let mut outcomes: Vec<Outcome> = Vec::new();
    for case in benchmark.read(&args.file)? {
        if outcomes.len() == total {
            break;
        }
        let case = case?;
        let retriever = Retriever::new(&case.haystack, &settings, &mut show_downloads)?;
        let questions = case.questions.iter().filter(|question| question.has_evidence());
        for question in questions.take(total - outcomes.len()) {
            let outcome = outcomes.push_mut(case.ask(question, &retriever)?);
            record.iter_mut().try_for_each(|record| record.add(outcome))?;
            bar.inc(1);
        }
    }
    drop((bar, bars));

    let summary = Summary::of(&outcomes).with_context(|| {
        format!(
            "{} has no question with evidence; give {}'s own file",
            args.file.display(),
            benchmark.name()
        )
    })?;
    let report = json!({
        "benchmark": benchmark.name(), "mode": args.mode, "rerank": args.rerank, "model": args.scratch.model,
        "questions": total, "left_out": left_out, "summary": summary,
    });
    app.print(&report, |out| {
        let reranked = if args.rerank { ", reranked" } else { "" };
        writeln!(
            out,
            "{}, {} search{reranked}: {}",
            benchmark.name(),
            args.mode,
            count(total as u64, "question")
        )?;
        if left_out > 0 {
            writeln!(
                out,
                "Left out {} with no evidence in the file.",
                count(left_out as u64, "question")
            )?;
        }
        describe_summary(out, &summary)
    })
}

/// The file of `--out`. It keeps what it held until there is something to put there.
struct Record<'a> {
    file: File,
    path: &'a Path,
    is_begun: bool,
}

impl<'a> Record<'a> {
    /// `inputs` are files and folders that are read.
    fn open(path: &'a Path, inputs: &[Option<&Path>]) -> Result<Self> {
        let mut inputs = inputs.iter().flatten().filter_map(|input| input.canonicalize().ok());
        let is_input = path.canonicalize().is_ok_and(|path| inputs.any(|it| path.starts_with(it)));
        ensure!(
            !is_input,
            "--out names the benchmark's own file, or one among its transcripts; name another"
        );
        let file = File::options().write(true).create(true).truncate(false).open(path);
        Ok(Self { file: file.with_context(|| cannot_write(path))?, path, is_begun: false })
    }

    fn add(&mut self, outcome: &impl serde::Serialize) -> Result<()> {
        if !std::mem::replace(&mut self.is_begun, true) && self.path.is_file() {
            self.file.set_len(0).with_context(|| cannot_write(self.path))?;
        }
        let line = serde_json::to_string(outcome)?;
        writeln!(self.file, "{line}").with_context(|| cannot_write(self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}; name another file with --out", path.display())
}

/// How many questions will be asked, and how many cannot be. A fault shows now, not an hour in.
fn survey(benchmark: &Benchmark, args: &Args, limit: usize) -> Result<(usize, usize)> {
    let (mut total, mut left_out) = (0, 0);
    for case in benchmark.read(&args.file)? {
        for question in case?.questions {
            *if question.has_evidence() { &mut total } else { &mut left_out } += 1;
            if total == limit {
                return Ok((total, left_out));
            }
        }
    }
    Ok((total, left_out))
}

impl Scratch {
    fn settings(&self, explain: bool) -> Result<Settings> {
        let default = || {
            let user = etcetera::base_strategy::choose_native_strategy();
            user.map(|user| user.cache_dir().join("loci").join("eval"))
        };
        let cache = self.cache.clone().map_or_else(default, Ok);
        Ok(Settings {
            mode: Mode::Hybrid,
            rerank: false,
            ablate: false,
            explain,
            model: self.model.clone().map(index::model_name).transpose()?,
            cache: cache.context("there is no home folder; name a cache with --cache")?,
        })
    }
}

fn heading(level: Level) -> &'static str {
    match level {
        Level::Threads => "Threads ranked, %",
        Level::Messages => "Messages ranked, %",
    }
}

fn describe_summary(out: Out, summary: &Summary) -> io::Result<()> {
    for (level, table) in &summary.levels {
        let mut line = |style, name: &str, n: String, cell: &dyn Fn(Metric) -> String| {
            let cells = Metric::EACH
                .map(|metric| format!("{:>1$}", cell(metric), metric.to_string().len().max(5) + 1));
            say!(out, style, "{name:26}{n:>5} {}", cells.concat())
        };
        line(BOLD, &format!("\n{:26}", heading(*level)), "n".to_owned(), &|metric| {
            metric.to_string()
        })?;
        let mut group = |name: &str, group: &Group, with_interval: bool| {
            line(PLAIN, name, group.n.to_string(), &|metric| percent(group.metrics[&metric].mean))?;
            if with_interval {
                line(DIM, "  95% interval, from", String::new(), &|metric| {
                    percent(group.metrics[&metric].low)
                })?;
                line(DIM, "  to", String::new(), &|metric| percent(group.metrics[&metric].high))?;
            }
            io::Result::Ok(())
        };
        let others = summary.others.iter().filter(|_| *level == Level::Threads);
        let baseline = others.clone().find(|(name, _)| *name == BASELINE).map(|(_, table)| table);
        table.overall.iter().try_for_each(|overall| group("overall", overall, true))?;
        for (name, other) in others {
            other.overall.iter().try_for_each(|it| group(&format!("  {name}"), it, false))?;
        }
        for (kind, of_kind) in &table.by_type {
            group(kind, of_kind, false)?;
            let plain = baseline.and_then(|table| table.by_type.get(kind));
            plain.iter().try_for_each(|it| group(&format!("  {BASELINE}"), it, false))?;
        }
        for (fold, of_fold) in &table.by_fold {
            group(&format!("fold {}", fold + 1), of_fold, false)?;
        }
        table.abstention.iter().try_for_each(|apart| group("abstention (apart)", apart, false))?;
    }
    writeln!(
        out,
        "\nEach fold was asked with weights that were fitted to the others.\nA warm search took {:.1} ms (95th percentile {:.1}), and its hits cost an agent about {} tokens.",
        summary.median_milliseconds, summary.p95_milliseconds, summary.mean_tokens
    )
}

fn describe_comparison(out: Out, comparison: &Comparison) -> io::Result<()> {
    writeln!(out, "{} in both runs", count(comparison.questions as u64, "question"))?;
    for (level, differences) in &comparison.levels {
        let header = format!("{:20}before   after  better   worse       p", heading(*level));
        writeln!(out, "\n{}", paint(BOLD, header))?;
        for (metric, difference) in differences {
            let [before, after] = [difference.before, difference.after].map(percent);
            let (better, worse, p) =
                (difference.better.len(), difference.worse.len(), difference.p);
            writeln!(out, "{metric:18}{before:>8}{after:>8}{better:>8}{worse:>8}{p:>8.3}")?;
        }
    }
    writeln!(
        out,
        "\n{}",
        paint(
            DIM,
            "p is the chance of so uneven a split between equals. --json names the questions."
        )
    )
}

fn percent(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}
