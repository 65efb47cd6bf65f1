package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// spell returns the number that each lane's eight digits spell, summing them in pairs, then fours, then all.
func spell(digits VecVirtual) VecVirtual {
	const twoToThe52 = 0x4330000000000000
	fours := apply(VPMADDWD, each(0x0001006400010064), apply(VPMADDUBSW, each(0x010A010A010A010A), digits))
	whole := apply(VPADDQ, apply(VPMULUDQ, each(10000), fours), apply(VPSRLQ, Imm(32), fours))
	return apply(VSUBPD, each(twoToThe52), apply(three(VPOR), each(twoToThe52), whole))
}

func scanNumbers() {
	TEXT("ScanNumbers", NOSPLIT, "func(dst []float64, text string, dot, sep byte) (n, size int)")
	Doc("ScanNumbers reads decimal numbers into dst, four at a time, for as long as each is followed",
		"by sep and is at most a minus and eight more bytes, with no exponent. It leaves the",
		"last bytes of text alone, and returns how many numbers and bytes it read.")
	Pragma("noescape")
	dst, seps := base("dst"), broadcastByte("sep")
	scan(list{
		dots: broadcastByte("dot"), step: lanes,
		ends:  func(text Mem) VecVirtual { return apply(VPCMPEQB, text, seps) },
		check: func(Register, [lanes]Register, VecVirtual, VecVirtual) {},
		store: func(values VecVirtual, n Register) { VMOVUPD(values, at(dst, n, 0)) },
	})
}

func scanPairs() {
	TEXT("ScanPairs", NOSPLIT, "func(dst []float64, index []int32, text string) (n, size int)")
	Doc("ScanPairs is [ScanNumbers] for pairs such as 3:0.5, two at a time, each with a space after it.")
	Pragma("noescape")
	dst, index := base("dst"), base("index")
	scan(list{
		dots: loaded(eachByte('.')), step: lanes / 2,
		ends: func(text Mem) VecVirtual {
			bytes := loaded(text)
			return apply(three(VPOR), apply(VPCMPEQB, eachByte(':'), bytes), apply(VPCMPEQB, eachByte(' '), bytes))
		},
		check: func(text Register, ends [lanes]Register, minus, mark VecVirtual) {
			for lane, end := range ends {
				CMPB(Mem{Base: text, Index: end, Scale: 1}, Imm(uint64(": "[lane%2])))
				JNE(LabelRef("numbersDone"))
			}
			signOrMark := apply(three(VPOR), minus, mark)
			ofIndices := apply(VPUNPCKLQDQ, signOrMark, signOrMark)
			VPTEST(ofIndices, ofIndices)
			JNE(LabelRef("numbersDone"))
		},
		store: func(numbers VecVirtual, n Register) {
			sorted, whole := apply(VPERMPD, Imm(0b11_01_10_00), numbers), XMM()
			VEXTRACTF128(Imm(1), sorted, at(dst, n, 0))
			VCVTTPD2DQX(sorted.AsX(), whole)
			VMOVQ(whole, Mem{Base: index, Index: n, Scale: 4})
		},
	})
}

// A list is what differs between the kernels that read numbers.
type list struct {
	dots VecVirtual
	step int // how many places of dst four numbers fill
	// ends marks the bytes that end a number.
	ends func(text Mem) VecVirtual
	// check may refuse four numbers.
	check func(text Register, ends [lanes]Register, minus, mark VecVirtual)
	store func(numbers VecVirtual, n Register)
}

func scan(l list) {
	// Four numbers lie within window bytes, and reading the last may go as far as reach.
	const window, reach = 40, 48
	and, andNot, or, xor := three(VPAND), three(VPANDN), three(VPOR), three(VPXOR)
	n, text, last := zero(), base("text"), length("text")
	LEAQ(Mem{Base: text, Index: last, Scale: 1, Disp: -reach}, last)
	nothing := zeros(1)[0]
	loop("numbers", n, length("dst"), l.step, func() {
		CMPQ(text, last)
		JG(LabelRef("numbersDone"))
		found, later := GP64(), GP64()
		VPMOVMSKB(l.ends(Mem{Base: text}), found.As32())
		VPMOVMSKB(l.ends(Mem{Base: text, Disp: window - width}), later.As32())
		SHLQ(Imm(window-width), later)
		ORQ(later, found)
		var ends [lanes]Register
		for lane := range ends {
			if ends[lane] = GP64(); lane > 0 {
				BLSRQ(found, found)
			}
			TZCNTQ(found, ends[lane])
		}
		JC(LabelRef("numbersDone")) // there is no fourth separator

		from := func(offset int) VecVirtual {
			return gather(func(lane int) Op {
				if lane == 0 {
					return Mem{Base: text, Disp: offset}
				}
				return Mem{Base: text, Index: ends[lane-1], Scale: 1, Disp: 1 + offset}
			})
		}
		word, end := from(0), gather(func(lane int) Op { return ends[lane] })
		minus := apply(VPCMPEQQ, each('-'), apply(and, each(0xFF), word))
		VPBLENDVB(minus, from(1), word, word)
		before := apply(VPERMQ, Imm(0b10_01_00_00), end)
		VPBLENDD(Imm(0b11), each(1<<64-1), before, before)
		// beyond is the size without the sign, plus 1. The shift puts the last digit in the top byte.
		beyond := apply(VPADDQ, minus, apply(VPSUBQ, before, end))
		shift := apply(VPSUBQ, apply(VPSLLQ, Imm(3), beyond), loaded(each(8*9)))
		digits := apply(VPSLLVQ, shift, apply(xor, eachByte('0'), word))
		mark := apply(VPSLLVQ, shift, apply(VPCMPEQB, l.dots, word))
		digits = apply(andNot, digits, mark)
		one := apply(and, eachByte(1), mark)
		noMark, below := apply(VPCMPEQQ, nothing, one), apply(VPSUBQ, each(1), one)

		bad := apply(VPSUBUSB, eachByte(9), digits)
		bad = apply(or, bad, apply(and, one, below))                                  // a second mark
		bad = apply(or, bad, apply(VPCMPGTQ, shift, nothing))                         // too long
		bad = apply(or, bad, apply(VPCMPGTQ, beyond, apply(VPADDQ, each(3), noMark))) // no digit
		VPTEST(bad, bad)
		JNE(LabelRef("numbersDone"))
		l.check(text, ends, minus, one)

		// The digits before the mark move up into its place. Both numbers are exact, so the quotient is correctly rounded.
		whole := apply(and, digits, apply(andNot, below, noMark))
		digits = apply(or, apply(VPSLLQ, Imm(8), whole), apply(xor, whole, digits))
		value := apply(VDIVPD, spell(apply(or, one, apply(and, each(1<<56), noMark))), spell(digits))
		l.store(apply(or, value, apply(VPSLLQ, Imm(63), minus)), n)
		LEAQ(Mem{Base: text, Index: ends[lanes-1], Scale: 1, Disp: 1}, text)
	})
	SUBQ(base("text"), text)
	Store(n, Return("n"))
	Store(text, Return("size"))
	end()
}
