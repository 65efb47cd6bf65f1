// Generate writes the made-up data that the manual's recipes use:
//
//	go run ./examples/generate
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	r := rand.New(rand.NewPCG(1, 2))
	const orderColumns, readingColumns = "total,account_days,country,outcome", "temp,vibration,state"
	write("orders.csv", orderColumns, 4000, func(int) string { return order(r) })
	write("orders-new.csv", "id,"+orderColumns, 1000, func(i int) string { return fmt.Sprintf("o%d,%s", i+1, order(r)) })
	write("tickets.csv", "text,team", 600, func(int) string { return ticket(r) })
	write("pump.csv", readingColumns, 300, func(int) string { return reading(r, 45) })
	write("oven.csv", readingColumns, 300, func(int) string { return reading(r, 70) })
}

func write(name, header string, rows int, row func(i int) string) {
	lines := []string{header}
	for i := range rows {
		lines = append(lines, row(i))
	}
	if err := os.WriteFile(filepath.Join("examples", name), []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
		log.Fatal(err)
	}
}

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

// order is fraud 3% of the time, and then tends to be large and from a young account.
func order(r *rand.Rand) string {
	total, days, outcome := 60.0, 300.0, "ok"
	if r.Float64() < 0.03 {
		total, days, outcome = 180, 25, "fraud"
	}
	around := func(median float64) float64 { return median * math.Exp(0.9*r.NormFloat64()) }
	return fmt.Sprintf("%.0f,%.0f,%s,%s", around(total), around(days), pick(r, "de", "fr", "uk", "us"), outcome)
}

// ticket says nothing that tells its team one time in eight.
func ticket(r *rand.Rand) string {
	team := pick(r, "billing", "shipping", "account")
	topics := map[string][]string{
		"billing":  {"I was charged twice", "the invoice is wrong", "I want a refund", "my card was declined", "the discount was not applied"},
		"shipping": {"my parcel has not arrived", "the box was damaged", "the tracking number is wrong", "the delivery is late", "the courier left it outside"},
		"account":  {"I forgot my password", "I cannot log in", "my email address has changed", "the login code never comes", "please delete my profile"},
	}[team]
	if r.IntN(8) == 0 {
		topics = []string{"something is wrong", "it does not work", "please call me", "I have a question"}
	}
	return pick(r, "", "Hello. ", "Hi team. ", "Urgent! ") + pick(r, topics...) + pick(r, "", ". Thanks", " again", " since Monday") + "," + team
}

// reading is failing one time in five, and then 25 degrees above what is usual for its device.
func reading(r *rand.Rand, usual float64) string {
	state := "ok"
	if r.IntN(5) == 0 {
		usual, state = usual+25, "failing"
	}
	return fmt.Sprintf("%.1f,%.2f,%s", usual+3*r.NormFloat64(), 1+0.2*r.NormFloat64(), state)
}
