package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/margin/margin/wire"
)

// maxMeasured is the most models that get series of their own.
const maxMeasured = 500

func latency(name, help string, least float64) prometheus.Histogram {
	return prometheus.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(least, 2, 18)})
}

func metricsHandler(source Source, monitor *Monitor) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{source}, monitor.commit, monitor.classify,
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
}

// A collector reads the daemon at each scrape, so that learning updates no metric.
type collector struct{ source Source }

// Describe names nothing, since describing would read a daemon that is still starting.
func (collector) Describe(chan<- *prometheus.Desc) {}

type metric struct {
	desc *prometheus.Desc
	kind prometheus.ValueType
}

func counter(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("margin_"+name+"_total", help, labels, nil), prometheus.CounterValue}
}

func gauge(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("margin_"+name, help, labels, nil), prometheus.GaugeValue}
}

func (m metric) of(value float64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(m.desc, m.kind, value, labels...)
}

var (
	buildInfo  = gauge("build_info", "Always 1, with the daemon's version as a label.", "version")
	ready      = gauge("ready", "1 if the daemon is fully at work, else 0.")
	learned    = counter("points_learned", "Points learned.")
	rejected   = counter("messages_rejected", "Messages rejected, each with all its points.")
	dropped    = counter("messages_dropped", "Published messages that reached the daemon and found no room.")
	gaps       = counter("intake_gaps", "Times that messages may have been missed: intake lost its connection, or a source's or the replicas' stream lost what was not yet read.")
	missed     = counter("source_messages_missed", "Messages that source streams are known to have dropped before they were read, or for which a fleet had no model.")
	pushedOut  = counter("waiting_points_dropped", "Points that waited for a label, and were dropped before their time for want of room.")
	backlog    = gauge("backlog_messages", "Messages received and not yet applied.")
	models     = gauge("models", "Models that exist.")
	unmeasured = gauge("models_unmeasured", "Models past the limit on those with series of their own.")

	modelSeen     = counter("model_points_seen", "Points that a model has seen, without later passes.", "model")
	modelDrifts   = counter("model_drifts", "Drifts that a model has detected.", "model")
	modelWaiting  = gauge("model_waiting_points", "Points that wait for a label.", "model")
	modelRecent   = gauge("model_recent_accuracy_ratio", "Recent test-then-train accuracy of a model's answers.", "model")
	modelBaseline = gauge("model_baseline_accuracy_ratio", "The better accuracy of always answering the commonest class, or the last label.", "model")

	watchedPrecision = gauge("model_recent_precision_ratio", "Recent share of the answers of the watched class that were right.", "model")
	watchedRecall    = gauge("model_recent_recall_ratio", "Recent share of the watched class's points that were answered so.", "model")
	watchedThreshold = gauge("model_threshold_ratio", "The risk above which the watched class is answered.", "model")

	learnerAccuracy = gauge("learner_accuracy_ratio", "Test-then-train accuracy over all points.", "model", "learner")
	learnerRecent   = gauge("learner_recent_accuracy_ratio", "Recent test-then-train accuracy.", "model", "learner")
	learnerChampion = gauge("learner_champion", "1 for the learner that answers, else 0.", "model", "learner")
)

func (c collector) Collect(out chan<- prometheus.Metric) {
	status := c.source.Status()
	out <- buildInfo.of(1, status.Version)
	out <- ready.of(truth(status.Problem == ""))
	out <- learned.of(float64(status.Learned))
	out <- rejected.of(float64(status.Rejected))
	out <- dropped.of(float64(status.Lost))
	out <- gaps.of(float64(status.Gaps))
	out <- missed.of(float64(status.Missed))
	out <- pushedOut.of(float64(status.Dropped))
	out <- backlog.of(float64(status.Backlog))
	out <- models.of(float64(status.Models))

	list := collectFleets(out, c.source.Models())
	out <- unmeasured.of(float64(max(len(list)-maxMeasured, 0)))
	if len(list) > maxMeasured {
		list = slices.SortedStableFunc(slices.Values(list), func(a, b wire.Summary) int { return cmp.Compare(b.Seen, a.Seen) })[:maxMeasured]
	}
	for _, model := range list {
		if m, err := c.source.Model(model.Model); err == nil { // else it was deleted just now
			collectModel(out, m.Scores())
		}
	}
}

func collectModel(out chan<- prometheus.Metric, info wire.Info) {
	out <- modelSeen.of(float64(info.Seen), info.Model)
	out <- modelDrifts.of(float64(info.Drifts), info.Model)
	out <- modelWaiting.of(float64(info.Waiting), info.Model)
	if len(info.Classes) == 0 {
		return // it has no accuracy, and 0 would look like a fault
	}
	out <- modelRecent.of(info.RecentAccuracy, info.Model)
	out <- modelBaseline.of(max(info.Baselines.Majority, info.Baselines.LastLabel), info.Model)
	if d := info.Decision; d != nil {
		if len(d.Curve) > 0 { // else it has met no point of the class
			out <- watchedPrecision.of(d.Precision, info.Model)
			out <- watchedRecall.of(d.Recall, info.Model)
		}
		if d.Threshold != nil {
			out <- watchedThreshold.of(*d.Threshold, info.Model)
		}
	}
	for name, learner := range info.Learners {
		out <- learnerAccuracy.of(learner.Accuracy, info.Model, string(name))
		out <- learnerRecent.of(learner.RecentAccuracy, info.Model, string(name))
		out <- learnerChampion.of(truth(name == info.Champion), info.Model, string(name))
	}
}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
