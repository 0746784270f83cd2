package main

func F(s []byte, step int) (sum int) {
	for _, x := range s {
		sum += int(x) * step
	}
	return sum
}
