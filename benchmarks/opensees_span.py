"""The simple span that W1, W2 and W5 give to OpenSeesPy."""


def build_span(ops, length, EI, mass_per_length, elements):
    """A fresh model of elastic beams with consistent mass, whose nodes count from 0 and are held lengthwise."""
    ops.wipe()
    ops.model("basic", "-ndm", 2, "-ndf", 3)
    ops.geomTransf("Linear", 1)
    for node in range(elements + 1):
        ops.node(node, node * length / elements, 0.0)
        ops.fix(node, 1, int(node in (0, elements)), 0)
    for i in range(elements):
        ops.element("elasticBeamColumn", i, i, i + 1, 1.0, EI, 1.0, 1, "-mass", mass_per_length, "-cMass")


def choose_newmark(ops):
    """Average acceleration, on a band that is factored once."""
    ops.constraints("Plain")
    ops.numberer("Plain")
    ops.system("BandSPD")
    ops.algorithm("Linear", "-factorOnce")
    ops.integrator("Newmark", 0.5, 0.25)
    ops.analysis("Transient")
