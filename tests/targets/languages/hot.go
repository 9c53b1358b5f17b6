package main

type shape struct{ sum uint64 }

//go:noinline
func (s *shape) spin() {
	for i := uint64(0); i < 1000000; i++ {
		s.sum = s.sum*31 + i
	}
}

//go:noinline
func work() {
	s := &shape{}
	for i := 0; i < 400; i++ {
		s.spin()
	}
}

func main() { work() }
