// A record is stored under these keys. A member may be renamed, and its key never.
#pragma once

#include "results/record/record.hpp"

namespace bakeoff {

void fields(auto& field, Machine& value) {
  field("cpu", value.cpu);
  field("architecture", value.architecture);
  field("word_bits", value.word_bits);
  field("instruction_sets", value.instruction_sets);
  field("os", value.os);
  field("kernel", value.kernel);
  field("cpus", value.cpus);
  field("allowed_cpus", value.allowed_cpus);
  field("quota_cpus", value.quota_cpus);
  field("usable_cpus", value.usable_cpus);
  field("memory_bytes", value.memory_bytes);
  field("governor", value.governor);
  field("cores", value.cores);
  field("efficiency_cores", value.efficiency_cores);
}
void fields(auto& field, Conditions& value) {
  field("other_load_cpus", value.other_load_cpus);
  field("steal_share", value.steal_share);
  field("pressure_share", value.pressure_share);
  field("throttled_share", value.throttled_share);
  field("temperature_c", value.temperature_c);
  field("board_throttle_flags", value.board_throttle_flags);
}
void fields(auto& field, Gpu& value) {
  field("uuid", value.uuid);
  field("name", value.name);
  field("driver", value.driver);
  field("clock_mhz", value.clock_mhz);
  field("max_clock_mhz", value.max_clock_mhz);
  field("temperature_c", value.temperature_c);
  field("memory_bytes", value.memory_bytes);
  field("free_bytes", value.free_bytes);
  field("processes", value.processes);
  field("is_exclusive", value.is_exclusive);
  field("throttles", value.throttles);
}
void fields(auto& field, Judging& value) {
  field("margin", value.margin);
  field("launch_spread", value.launch_spread);
  field("turn_spread", value.turn_spread);
  field("early_half_width", value.early_half_width);
  field("first_verdict_generation", value.first_verdict_generation);
  field("chance_shift", value.chance_shift);
}
void fields(auto& field, Interval& value) {
  field("value", value.value);
  field("low", value.low);
  field("high", value.high);
}
void fields(auto& field, Figure& value) {
  field("name", value.name);
  field("value", value.value);
  field("low", value.low);
  field("high", value.high);
  field("samples", value.samples);
  field("change", value.change);
}

void fields(auto& field, TaskRecord& value) {
  field("kind", value.kind);
  field("outputs", value.outputs);
  field("head", value.head);
  field("why", value.why);
}

void fields(auto& field, ChangedSample& value) {
  field("sample", value.sample);
  field("reference", value.reference);
  field("answer", value.answer);
  field("reference_png", value.reference_png);
  field("answer_png", value.answer_png);
}

void fields(auto& field, TaskFigures& value) {
  field("task", value.task);
  field("samples", value.samples);
  field("centred_cosine", value.centred_cosine);
  field("unrelated_l2", value.unrelated_l2);
  field("flips", value.flips);
  field("confident_flips", value.confident_flips);
  field("cosine_mean", value.cosine_mean);
  field("cosine_min", value.cosine_min);
  field("same_neighbours", value.same_neighbours);
  field("collapsed", value.collapsed);
  field("figures", value.figures);
}
void fields(auto& field, OutputAgreement& value) {
  field("name", value.name);
  field("limit", value.limit);
  field("max_abs", value.max_abs);
  field("relative_max", value.relative_max);
  field("relative_l2", value.relative_l2);
  field("labels", value.labels);
  field("same_labels", value.same_labels);
  field("problem", value.problem);
  field("task", value.task);
}
void fields(auto& field, Agreement& value) {
  field("verdict", value.verdict);
  field("max_abs", value.max_abs);
  field("calls", value.calls);
  field("reason", value.reason);
  field("gate", value.gate);
  field("kl", value.kl);
  field("limits", value.limits);
  field("outputs", value.outputs);
}
void fields(auto& field, Flip& value) {
  field("sample", value.sample);
  field("label", value.label);
  field("reference", value.reference);
  field("answer", value.answer);
}
void fields(auto& field, AccuracyChange& value) {
  field("reference_top1", value.reference_top1);
  field("reference", value.reference);
  field("value", value.value);
  field("top1", value.top1);
  field("top5", value.top5);
  field("loss", value.loss);
  field("flipped", value.flipped);
  field("lost", value.lost);
  field("gained", value.gained);
  field("flips", value.flips);
}
void fields(auto& field, Accuracy& value) {
  field("metric", value.metric);
  field("value", value.value);
  field("low", value.low);
  field("high", value.high);
  field("lower_is_better", value.lower_is_better);
  field("top1", value.top1);
  field("top5", value.top5);
  field("loss", value.loss);
  field("samples", value.samples);
  field("output", value.output);
  field("change", value.change);
  field("wall_s", value.wall_s);
  field("inference_s", value.inference_s);
  field("figures", value.figures);
  field("classes", value.classes);
}
void fields(auto& field, OperatorTime& value) {
  field("name", value.name);
  field("op", value.op);
  field("role", value.role);
  field("precision", value.precision);
  field("seconds", value.seconds);
  field("undelegated", value.undelegated);
}
void fields(auto& field, TensorError& value) {
  field("tensor", value.tensor);
  field("layer", value.layer);
  field("op", value.op);
  field("error", value.error);
  field("inherited", value.inherited);
  field("overflows", value.overflows);
  field("peak", value.peak);
  field("span", value.span);
  field("last_layer", value.last_layer);
}
void fields(auto& field, Divergence& value) {
  field("baseline", value.baseline);
  field("tensors", value.tensors);
  field("limit", value.limit);
  field("first", value.first);
  field("worst", value.worst);
  field("plain_error", value.plain_error);
  field("exposed_error", value.exposed_error);
  field("vanishes", value.vanishes);
  field("worsens", value.worsens);
}
void fields(auto& field, LayerError& value) {
  field("layers", value.layers);
  field("error", value.error);
}
void fields(auto& field, WayOut& value) {
  field("passes", value.passes);
  field("kept", value.kept);
  field("safer", value.safer);
  field("loss_before", value.loss_before);
  field("loss_after", value.loss_after);
  field("obstacle", value.obstacle);
  field("row", value.row);
  field("layers", value.layers);
  field("trials", value.trials);
  field("samples", value.samples);
  field("errors", value.errors);
  field("figure", value.figure);
  field("cut_short", value.cut_short);
}
void fields(auto& field, Explanation& value) {
  field("operators", value.operators);
  field("divergence", value.divergence);
  field("way_out", value.way_out);
  field("gaps", value.gaps);
}
void fields(auto& field, Peak& value) {
  field("threads", value.threads);
  field("flops_per_s", value.flops_per_s);
  field("memory_bytes_per_s", value.memory_bytes_per_s);
  field("model_bytes_per_s", value.model_bytes_per_s);
}
void fields(auto& field, Roofline& value) {
  field("flops", value.flops);
  field("bytes", value.bytes);
  field("peaks", value.peaks);
  field("is_fp64", value.is_fp64);
}
void fields(auto& field, Scenario& value) {
  field("pattern", value.pattern);
  field("goal", value.goal);
  field("rate", value.rate);
  field("p99_bound_s", value.p99_bound_s);
  field("duration_s", value.duration_s);
  field("frame_s", value.frame_s);
  field("picks_batch", value.picks_batch);
}
void fields(auto& field, SliceTraffic& value) {
  field("rate", value.rate);
  field("window_s", value.window_s);
  field("completed", value.completed);
  field("arrivals_ns", value.arrivals_ns);
  field("busy_ns", value.busy_ns);
  field("temperature_c", value.temperature_c);
  field("board_throttle_flags", value.board_throttle_flags);
}
void fields(auto& field, Service& value) {
  field("samples_per_s", value.samples_per_s);
  field("held_per_s", value.held_per_s);
  field("offered_per_s", value.offered_per_s);
  field("busy_share", value.busy_share);
  field("late_share", value.late_share);
  field("early_median_s", value.early_median_s);
  field("temperature_c", value.temperature_c);
  field("was_throttled", value.was_throttled);
}
void fields(auto& field, ShippingLimits& value) {
  field("latency_s", value.latency_s);
  field("memory_bytes", value.memory_bytes);
  field("file_bytes", value.file_bytes);
}
void fields(auto& field, Finalist& value) {
  field("parent", value.parent);
  field("choice", value.choice);
  field("loss", value.loss);
}
void fields(auto& field, Trial& value) {
  field("name", value.name);
  field("cost", value.cost);
  field("obstacle", value.obstacle);
  field("rejection", value.rejection);
  field("peak_bytes", value.peak_bytes);
  field("file_bytes", value.file_bytes);
  field("backend", value.backend);
  field("precision", value.precision);
  field("loss", value.loss);
}
void fields(auto& field, Tuning& value) {
  field("limits", value.limits);
  field("trials", value.trials);
  field("repairs", value.repairs);
  field("loss_figure", value.loss_figure);
  field("picked", value.picked);
  field("resumed_races", value.resumed_races);
  field("cut_short", value.cut_short);
  field("finalists", value.finalists);
  field("winner", value.winner);
}
void fields(auto& field, SliceOnDevice& value) {
  field("pinned_ns", value.pinned_ns);
  field("resident_ns", value.resident_ns);
  field("clock_mhz", value.clock_mhz);
  field("throttles", value.throttles);
}
void fields(auto& field, DeviceUse& value) {
  field("hardware", value.hardware);
  field("uuid", value.uuid);
  field("is_software", value.is_software);
  field("cold_s", value.cold_s);
  field("memory_bytes", value.memory_bytes);
  field("with_transfers_s", value.with_transfers_s);
  field("pinned_s", value.pinned_s);
  field("compute_s", value.compute_s);
  field("transfer_share", value.transfer_share);
  field("clock_mhz", value.clock_mhz);
  field("throttles", value.throttles);
}
void fields(auto& field, Slice& value) {
  field("generation", value.generation);
  field("round", value.round);
  field("position", value.position);
  field("cpu", value.cpu);
  field("group", value.group);
  field("cpu_s", value.cpu_s);
  field("samples_ns", value.samples_ns);
  field("call", value.call);
  field("stages_ns", value.stages_ns);
  field("traffic", value.traffic);
  field("on_device", value.on_device);
  field("start_s", value.start_s);
  field("wall_s", value.wall_s);
  field("preempted_share", value.preempted_share);
}
void fields(auto& field, StageTime& value) {
  field("seconds", value.seconds);
  field("low", value.low);
  field("high", value.high);
  field("share", value.share);
}
void fields(auto& field, PixelChoice& value) {
  field("name", value.name);
  field("value", value.value);
  field("origin", value.origin);
}
void fields(auto& field, SkippedPhoto& value) {
  field("file", value.file);
  field("reason", value.reason);
}
void fields(auto& field, PhotoRecord& value) {
  field("preprocessing", value.preprocessing);
  field("found", value.found);
  field("used", value.used);
  field("skipped", value.skipped);
}
void fields(auto& field, Effective& value) {
  field("precision", value.precision);
  field("device", value.device);
  field("threads", value.threads);
}
void fields(auto& field, Latency& value) {
  field("median_s", value.median_s);
  field("per_sample_s", value.per_sample_s);
  field("min_s", value.min_s);
  field("mean_s", value.mean_s);
  field("p90_s", value.p90_s);
  field("p99_s", value.p99_s);
  field("cpu_s", value.cpu_s);
  field("calls", value.calls);
}
void fields(auto& field, Ratio& value) {
  field("value", value.value);
  field("low", value.low);
  field("high", value.high);
  field("generations", value.generations);
  field("load_dependent", value.load_dependent);
}
void fields(auto& field, Setup& value) {
  field("route", value.route);
  field("convert_s", value.convert_s);
  field("cached", value.cached);
  field("start_s", value.start_s);
  field("load_s", value.load_s);
  field("first_call_s", value.first_call_s);
  field("artifact_bytes", value.artifact_bytes);
  field("installed_bytes", value.installed_bytes);
}
void fields(auto& field, BreakEven& value) {
  field("against", value.against);
  field("launch_calls", value.launch_calls);
  field("convert_calls", value.convert_calls);
}
void fields(auto& field, VariedInputs& value) {
  field("first_s", value.first_s);
  field("repeat_s", value.repeat_s);
  field("includes_set_up", value.includes_set_up);
  field("follows", value.follows);
}
void fields(auto& field, RateTrial& value) {
  field("rate", value.rate);
  field("p99_s", value.p99_s);
  field("calls", value.calls);
  field("holds", value.holds);
}
void fields(auto& field, TextGeneration& value) {
  field("first_token_s", value.first_token_s);
  field("first_token_low_s", value.first_token_low_s);
  field("first_token_high_s", value.first_token_high_s);
  field("tokens_per_s", value.tokens_per_s);
  field("tokens_per_s_low", value.tokens_per_s_low);
  field("tokens_per_s_high", value.tokens_per_s_high);
  field("bits_per_weight", value.bits_per_weight);
  field("cache", value.cache);
  field("activations", value.activations);
  field("private_bytes", value.private_bytes);
  field("mapped_bytes", value.mapped_bytes);
  field("continuation", value.continuation);
}

void fields(auto& field, Row& value) {
  field("name", value.name);
  field("source", value.source);
  field("backend", value.backend);
  field("host", value.host);
  field("precision", value.precision);
  field("stored_precision", value.stored_precision);
  field("device", value.device);
  field("threads", value.threads);
  field("concurrency", value.concurrency);
  field("service", value.service);
  field("function", value.function);
  field("suspicion", value.suspicion);
  field("varied", value.varied);
  field("generation", value.generation);
  field("rate", value.rate);
  field("rate_trials", value.rate_trials);
  field("on_device", value.on_device);
  field("sketch", value.sketch);
  field("options", value.options);
  field("copy", value.copy);
  field("effective", value.effective);
  field("computed", value.computed);
  field("workload", value.workload);
  field("batch", value.batch);
  field("shapes", value.shapes);
  field("status", value.status);
  field("stage", value.stage);
  field("reason", value.reason);
  field("log", value.log);
  field("notes", value.notes);
  field("cautions", value.cautions);
  field("facts", value.facts);
  field("agreement", value.agreement);
  field("accuracy", value.accuracy);
  field("changed", value.changed);
  field("latency", value.latency);
  field("ratio", value.ratio);
  field("versus_best", value.versus_best);
  field("rank", value.rank);
  field("setup", value.setup);
  field("peak_bytes", value.peak_bytes);
  field("break_even", value.break_even);
  field("pipeline", value.pipeline);
  field("stage_names", value.stage_names);
  field("stages", value.stages);
  field("end_to_end", value.end_to_end);
  field("explanation", value.explanation);
  field("longer_sketches", value.longer_sketches);
  field("slices", value.slices);
}
void fields(auto& field, StreamRecord& value) {
  field("states", value.states);
  field("frames", value.frames);
}
void fields(auto& field, WorkloadRecord& value) {
  field("batch", value.batch);
  field("dimensions", value.dimensions);
  field("inputs", value.inputs);
  field("reference", value.reference);
  field("interleaved", value.interleaved);
  field("cut_short", value.cut_short);
  field("held_out", value.held_out);
  field("task", value.task);
  field("stream", value.stream);
  field("new_tokens", value.new_tokens);
  field("ranks_total", value.ranks_total);
  field("work", value.work);
  field("rate", value.rate);
  field("sketch", value.sketch);
  field("longer_sketches", value.longer_sketches);
}
void fields(auto& field, SourceRecord& value) {
  field("path", value.path);
  field("format", value.format);
  field("hash", value.hash);
}
void fields(auto& field, Method& value) {
  field("effort", value.effort);
  field("seed", value.seed);
  field("judging", value.judging);
  field("scenario", value.scenario);
  field("max_slowdown", value.gate.slowdown);
  field("max_memory_growth", value.gate.memory_growth);
  field("max_latency_s", value.gate.latency_s);
  field("max_peak_bytes", value.gate.peak_bytes);
}
void fields(auto& field, Caveat& value) {
  field("kind", value.kind);
  field("text", value.text);
}
void fields(auto& field, Decision& value) {
  field("workload", value.workload);
  field("ship", value.ship);
  field("why", value.ground);
  field("text", value.text);
  field("caveats", value.caveats);
}
// `results` is left out, since the rows are written one by one.
void fields(auto& field, Record& value) {
  field("schema", value.schema);
  field("version", value.version);
  field("build", value.build);
  field("created", value.created);
  field("command", value.command);
  field("exit_code", value.exit_code);
  field("interrupted", value.interrupted);
  field("machine", value.machine);
  field("conditions", value.conditions);
  field("method", value.method);
  field("runtimes", value.runtimes);
  field("sources", value.sources);
  field("workloads", value.workloads);
  field("wall_s", value.wall_s);
  field("notes", value.notes);
  field("cautions", value.cautions);
  field("warnings", value.warnings);
  field("roofline", value.roofline);
  field("photos", value.photos);
  field("tuning", value.tuning);
  field("gpus", value.gpus);
  field("name", value.name);
  field("on", value.on);
  field("labels", value.labels);
  field("decisions", value.decisions);
}

}  // namespace bakeoff
