package main

type innermost struct{ deep, shadowed string }

type middle struct {
	innermost
	text string
	run  func(string)
}

type outermost struct {
	middle
	shadowed string
}

func (m *middle) readText() string { return m.text }

// detached is only read through a receiver whose allocation is out of view.
type detached struct{ label string }

func (d *detached) String() string {
	is(d.label, "promoted")
	return d.label
}

type detachedHolder struct{ detached }

func setText(target *outermost) { target.text = "written" }

func init() {
	value := outermost{deep: "a", text: "b", shadowed: "c"}
	is(value.deep, "a")
	is(value.middle.innermost.deep, "a")
	is(value.shadowed, "c")
	is(value.innermost.shadowed, "")
	copied := value.middle
	is(copied.text, "b")
	is(copied.readText(), "b")

	pointer := &outermost{text: "initial"}
	setText(pointer)
	is(pointer.text, "initial written")

	for _, element := range []outermost{{middle: middle{text: "a"}}, {text: "b"}} {
		is(element.text, "a b")
	}
	callback := outermost{run: func(argument string) { is(argument, "called") }}
	callback.run("called")
	_ = (&detachedHolder{label: "promoted"}).String()
}

type namer interface{ name() string }

type first struct{}

func (first) name() string { return "first" }

type second struct{}

func (second) name() string { return "second" }

type binder[R namer] struct{ prefix string }

func (b binder[R]) nameOwn[T namer]() string {
	var own T
	return own.name()
}

func (b binder[R]) nameBoth[T namer]() string {
	var receiver R
	var own T
	return b.prefix + receiver.name() + "+" + own.name()
}

func (b *binder[R]) setPrefix[T namer](prefix string) { b.prefix = prefix }

func (b binder[R]) report[T namer](argument string) {
	var own T
	paired(argument, own.name(), "afirst bsecond")
}

func init() {
	bound := binder[first]{prefix: ">"}
	is(bound.nameOwn[second](), "second")
	is(bound.nameBoth[second](), ">first+second")
	is((bound.nameOwn[first])(), "first")
	is(binder[first].nameOwn[second](bound), "second")
	methodValue := bound.nameBoth[second]
	is(methodValue(), ">first+second")
	bound.report[first]("a")
	bound.report[second]("b")

	changed := &binder[second]{prefix: "a"}
	changed.setPrefix[first]("b")
	is(changed.prefix, "a b")

	allocated := new("a")
	is(*allocated, "a")
	is(new(outermost{deep: "b"}).deep, "b")
}
