package main

type Grid struct{ cells [64]int }

func scale(value int) int {
	return value * value / 7
}

//go:noinline
func (grid *Grid) Total(index int) int {
	cells := grid.cells
	return scale(cells[index])
}

func main() {
	println(new(Grid).Total(3))
}
