package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/margin/margin/client"
	"github.com/margin/margin/online"
	"github.com/margin/margin/point"
	"github.com/margin/margin/wire"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	ctx := context.Background()
	c, err := client.Connect(os.Getenv("NATS_URL"), client.Options{})
	check(err)
	defer c.Close()

	learned, err := c.Learn(ctx, "sides",
		point.Vector(-3, 3).Labelled("left"), point.Vector(2, 4).Labelled("right"),
		point.Vector(-5, 2).Labelled("left"), point.Vector(3, 2).Labelled("right"))
	check(err)
	answer, err := c.Classify(ctx, "sides", point.Vector(-4, 2))
	check(err)
	fmt.Println(learned.Seen, answer.Label)
	// Output: 4 left
}

func ExampleWriter() {
	c, err := client.Connect(os.Getenv("NATS_URL"), client.Options{})
	check(err)
	defer c.Close()

	w, err := c.NewWriter(context.Background(), "orders")
	check(err)
	for n := range 10_000 {
		amount := float64(n % 500)
		order := point.Record(point.NumberField("amount", amount), point.TextField("country", "NO"))
		check(w.Write(order.Labelled(fmt.Sprint(amount > 400))))
	}
	check(w.Close()) // only now is every point known to be on disk
	fmt.Println(w.Learned().Learned)
	// Output: 10000
}

// An id of your own makes a learn safe to send again, even from another process.
func ExampleClient_LearnMessage() {
	c, err := client.Connect(os.Getenv("NATS_URL"), client.Options{})
	check(err)
	defer c.Close()

	mail := client.Message{ID: "mail-17", Data: []byte(`{"subject":"free money","label":"spam"}`)}
	for range 2 {
		learned, err := c.LearnMessage(context.Background(), "mail", mail)
		check(err)
		fmt.Println(learned.Seen, learned.Duplicate)
	}
	// Output:
	// 1 false
	// 1 true
}

func ExampleClient_Classify() {
	c, err := client.Connect(os.Getenv("NATS_URL"), client.Options{})
	check(err)
	defer c.Close()

	_, err = c.Classify(context.Background(), "unheard-of", point.Vector(1, 2))
	fmt.Println(errors.Is(err, client.ErrNotFound))
	// Output: true
}

func ExampleClient_ClassifyBatch() {
	ctx := context.Background()
	c, err := client.Connect(os.Getenv("NATS_URL"), client.Options{})
	check(err)
	defer c.Close()
	_, err = c.LearnMessage(ctx, "weather", client.Message{Data: []byte("degrees,label\n2,cold\n30,hot\n-4,cold\n27,hot\n5,cold\n33,hot")})
	check(err)

	days := point.Batch{Points: []point.Point{point.Vector(-1).WithID("monday"), point.Vector(31).WithID("friday")}}
	answers, err := c.ClassifyBatch(ctx, "weather", &days, client.Question{Explain: true})
	check(err)
	for _, a := range answers {
		fmt.Printf("%s is %s, by its %s\n", a.ID, a.Label, a.Features[0].Name)
	}
	// Output:
	// "monday" is cold, by its degrees
	// "friday" is hot, by its degrees
}

func ExampleClient_Rollback() {
	ctx := context.Background()
	c, err := client.Connect(os.Getenv("NATS_URL"), client.Options{})
	check(err)
	defer c.Close()
	_, err = c.Learn(ctx, "careful", point.Vector(1, 2).Labelled("good"))
	check(err)

	_, err = c.Snapshot(ctx, "careful", "clean")
	check(err)
	_, err = c.Learn(ctx, "careful", point.Vector(1, 2).Labelled("goood"))
	check(err)
	changed, err := c.Rollback(ctx, "careful", "clean")
	check(err)
	fmt.Println(changed.Result, changed.Seen)
	// Output: rolled back 1
}

func ExampleClient_Events() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	c, err := client.Connect(os.Getenv("NATS_URL"), client.Options{})
	check(err)
	defer c.Close()
	_, err = c.Define(ctx, "strict", wire.Spec{Config: online.Config{Classes: []online.Label{online.ParseLabel("ham"), online.ParseLabel("spam")}}})
	check(err)

	events := make(chan wire.Event, 1)
	check(c.Events(ctx, "strict", func(e wire.Event) { events <- e }))
	_, err = c.Learn(ctx, "strict", point.Vector(1).Labelled("spma"))
	fmt.Println(errors.Is(err, client.ErrBadInput), (<-events).Type)
	// Output: true rejected
}
