package main

import (
	"bytes"
	"flag"
	"io"
	"net/http"
	"os"
)

var emptyServer = flag.String("empty-server", "", "only serve an empty HTTP handler at this address, as the http rows have this program do")

func serveEmpty() error {
	return http.ListenAndServe(*emptyServer, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
}

func httpTable() table {
	return table{name: "http", title: "Classify over HTTP, one request at a time", withoutPeers: true, rows: perShape([]shape{narrow, middling, text}, httpRound)}
}

// httpRound sends both servers the same requests, each over one open connection.
func httpRound(s *scope, d *dataset) round {
	d = d.generate("train", min(d.points, 20_000))
	m, test := startDaemon(s).withLinear(1), d.test()
	m.writeMessages(1, d.batches(asJSON, 1000))
	address, _ := newAddress()
	start(s, must(os.Executable()), "-empty-server", address).await(func() bool {
		reply, err := http.Get("http://" + address)
		return err == nil && reply.Body.Close() == nil
	})
	questions := test.text(asJSON)
	ask := func(server string) (latency, [][]byte) {
		return roundTrips(func(i int) []byte { return post(server+"/v1/classify/"+firstModel, questions.line(i%test.points)) })
	}
	return func(*scope) []pair {
		ours, replies := ask(m.page)
		test.score("margin", labelsIn(replies))
		empty, _ := ask("http://" + address)
		return []pair{
			{"p50", ours.p50, "empty Go handler", empty.p50, target{most: 1.25}},
			{"p99", ours.p99, "empty Go handler", empty.p99, target{most: 1.25}},
		}
	}
}

func post(url string, body []byte) []byte {
	reply, err := http.Post(url, "application/json", bytes.NewReader(body))
	check(err)
	defer reply.Body.Close()
	expect("status", reply.StatusCode, http.StatusOK)
	return must(io.ReadAll(reply.Body))
}
