package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// The kernels of this file serve package features, whose table.go gives this layout.
const codeBytes, bucketBits, rests, numberBits = 16, 6, 32, 23

func locate() {
	const spreader = 0xD6E8FEB86659FD93
	TEXT("Locate", NOSPLIT, "func(homes []int32, codes, buckets *uint64, shift int, salts *[2]uint64)")
	Doc("Locate writes the first bucket of each of len(homes) codes, and starts to fetch it.")
	Pragma("noescape")
	homes, n, buckets := base("homes"), length("homes"), Load(Param("buckets"), GP64())
	i, code, salts, shift, factor := zero(), Load(Param("codes"), GP64()), Load(Param("salts"), GP64()), Load(Param("shift"), GP64()), GP64()
	MOVQ(U64(spreader), factor)
	ADDQ(Imm(32), shift)
	loop("hash", i, n, 1, func() {
		high, product := GP64(), GP64()
		MOVQ(Mem{Base: code}, RDX)
		MOVL(Mem{Base: code, Disp: 8}, high.As32())
		XORQ(Mem{Base: salts}, RDX)
		XORQ(Mem{Base: salts, Disp: 8}, high)
		MULXQ(high, product, RDX)
		XORQ(RDX, product)
		IMULQ(factor, product)
		SHRXQ(shift, product, product)
		MOVL(product.As32(), item(homes, i))
		SHLQ(Imm(bucketBits), product)
		PREFETCHT0(Mem{Base: buckets, Index: product, Scale: 1})
		ADDQ(Imm(codeBytes), code)
	})
	RET()
}

func probe() {
	TEXT("Probe", NOSPLIT, "func(numbers, homes, missed []int32, codes, buckets *uint64) int")
	Doc("Probe looks for each of len(numbers) codes in its first bucket, with no branch on what it finds. It lists",
		"those that it misses, and returns how many they are. Their number is -1 if the table surely lacks them, and else less.")
	Pragma("noescape")
	homes, n, buckets, i, code := base("homes"), length("numbers"), Load(Param("buckets"), GP64()), zero(), Load(Param("codes"), GP64())
	numbers, missed, count, none := base("numbers"), base("missed"), zero(), zero()
	loop("search", i, n, 1, func() {
		bucket, place, number, doubt, high, low := GP64(), GP64(), GP32(), GP32(), GP32(), YMM()
		MOVL(item(homes, i), bucket.As32())
		SHLQ(Imm(bucketBits), bucket)
		ADDQ(buckets, bucket)
		VPBROADCASTQ(Mem{Base: code}, low)
		VPCMPEQQ(Mem{Base: bucket}, low, low)
		VMOVMSKPD(low, place.As32())
		// A miss is in doubt if codes have passed the bucket, or if another has the same low part.
		MOVL(Mem{Base: bucket, Disp: rests}, doubt)
		SHRL(Imm(numberBits), doubt)
		ORL(place.As32(), doubt)
		NOTL(doubt)
		TZCNTL(place.As32(), place.As32()) // sets the carry if no place matches
		CMOVLCS(none.(GPVirtual).As32(), place.As32())
		MOVL(Mem{Base: bucket, Index: place, Scale: 8, Disp: rests}, number)
		CMOVLCS(none.(GPVirtual).As32(), number)
		MOVL(Mem{Base: code, Disp: 8}, high)
		CMPL(high, Mem{Base: bucket, Index: place, Scale: 8, Disp: rests + 4})
		CMOVLNE(none.(GPVirtual).As32(), number)
		MOVL(i.(GPVirtual).As32(), item(missed, count))
		ANDL(U32(1<<numberBits-1), number)
		SUBL(Imm(1), number)
		CMOVLCS(doubt, number)
		ADCQ(Imm(0), count)
		MOVL(number, item(numbers, i))
		ADDQ(Imm(codeBytes), code)
	})
	Store(count, ReturnIndex(0))
	end()
}

func classify() {
	const sets, bytes = 5, 64
	TEXT("Classify", NOSPLIT, "func(masks *[5]uint64, text *[64]byte, sets *[5][16]byte)")
	Doc("Classify gives each mask a bit for each ASCII byte of text that is in its set. A set has",
		"a byte for the low half of a character, with a bit for the high half.")
	Pragma("noescape")
	masks, text, table := Load(Param("masks"), GP64()), Load(Param("text"), GP64()), Load(Param("sets"), GP64())
	var values, highs [bytes / width]VecVirtual
	for half := range values {
		values[half] = loaded(Mem{Base: text, Disp: half * width})
		high := apply(three(VPAND), eachByte(0x0F), apply(VPSRLW, Imm(4), values[half]))
		highs[half] = apply(VPSHUFB, high, loaded(each(0x8040201008040201)))
	}
	for set := range sets {
		members, mask := YMM(), [2]GPVirtual{GP64(), GP64()}
		VBROADCASTI128(Mem{Base: table, Disp: 16 * set}, members)
		for half, value := range values {
			found := apply(three(VPAND), highs[half], apply(VPSHUFB, value, members)) // none for a byte past ASCII
			VPMOVMSKB(apply(VPCMPEQB, highs[half], found), mask[half].As32())
		}
		SHLQ(Imm(width), mask[1])
		ORQ(mask[1], mask[0])
		MOVQ(mask[0], Mem{Base: masks, Disp: 8 * set})
	}
	end()
}
