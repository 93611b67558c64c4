"""Every threshold of the solvers, with its reason. Each is a count, or a share of what it says.

L is the size of the whole system, T the duration of a run, and h its base step. A static solve has no time of its own,
so two of its thresholds are in seconds. They only set where it starts.
"""

# Round-off

ROUND_OFF = 1e-15  # a few units in the last place of a double
ROUND_OFF_OF_PLACE = 4e-16  # of L plus the displacement: two such units, which is as well as a place is known
LAST_PLACES = 8  # Two times that are so many units in the last place apart still have others between them.
TINY = 1e-200  # keeps a divisor from zero, and leaves room to multiply the quotient
OVERFLOW = 1e250  # An energy beyond this is about to overflow, so the run has diverged.
WHOLE_NUMBER = 1e-9  # A count that is this little over a whole number is that number, and is not rounded up.
WHOLE_STEPS = 1e-6  # The same for short steps, whose lengths are differences of much larger times.

# What counts as zero. Each is some thousands of times the round-off in what it judges.

ZERO_GAP = 1e-12  # of L
ZERO_RATE = 1e-13  # of L / T
ZERO_FORCE = 1e-11  # of the largest force at hand
ZERO_MOTION = 1e-9  # of the largest velocity or acceleration, which come from a solve with artificial masses
ZERO_PULL = 1e-6  # of the whole mass times the gap: the multiplier of a projection, which LIGHT blurs to a tenth of it
ZERO_MASS = 1e-14  # of the mean mass of a freedom
ZERO_SLOPE = 1e-14  # of a gap by a freedom, over L: what the cosine of a right angle leaves
HYSTERESIS = 10  # A step lets a force pass zero by so many zeros, so that the active set just chosen isn't due at once.
DRIFTED = 10  # zeros: a closed constraint that is further off is projected back
CONFLICT = 100  # zeros: dependent constraints that disagree by more can't all hold, even allowing for their round-off
TOUCHING = 1e3  # zeros: a constraint that is nearer may close, since an event is located no more finely than that
TAKES_PART = 1e-4  # of the largest share in a motion. A smaller one is only the give of an artificial mass.
LEAST_JOLT = 1e-7  # of the speed: a smaller jump in a rate is the error of the last step, and no impact

# Elimination

CANCELLED = 1e-10  # A sum that is this share of its terms is zero.
AGREED = 1e-9  # Equations that differ by this share of their terms agree.
LEAST_PIVOT = 0.1  # of the largest coefficient beside it: the usual bound of threshold pivoting
SINGULAR_PIVOT = 1e-13  # of its column: the round-off of a few hundred eliminations
SINGULAR_PIVOT_IN_STEP = 1e-15  # The same. A short step makes true pivots small, so only round-off counts as zero.
WORN_PIVOT = 1e-3  # of its column. Pivots are kept from step to step until one is smaller, and would cost three digits.
SWAMPED = 1e-12  # of the largest term in a sum of energies. A smaller energy has under four digits left.
SHORTEST_ELEMENT = 2e-10  # of L, for each freedom of a member. With less, its pivots near SINGULAR_PIVOT.
REAL_STRAIN = 1e-9  # of the terms that it is the sum of: above what a solve leaves, below that of any usual mesh
STIFFEST_CONDENSED = 1e10  # (ωh)² of a strain. Condensing a stiffer one would leave under six digits of the inertia.

# Sparse matrices. See docs/theory/linear-algebra.md.

HUB_NEIGHBOURS = 48  # An unknown with more would widen any band, so it is eliminated last.
LONG_GRADIENT = 100  # entries, counting repeats. With more, to merge the repeats saves more than it costs.
FEW_HUBS = 8  # More, as the stations of many trolleys are, would fill in more than the band itself holds.
NARROW_BAND = 16  # unknowns, on average. In a wider band, ordering by minimum degree saves more than it costs.
WIDEST_STORED_BAND = 24  # unknowns, at its widest. Beyond that, most of what a band solver stores would be zeros.
ROWS_IN_CACHE = 512  # few enough for their slots to stay in the fastest cache, so no run along a diagonal is longer
SPARE_ENTRIES = 532  # room for the extra entries of most solves, so that the tangent seldom has to grow
IN_RIGID_CONSTRAINT = 0.02  # of a freedom's largest entry. With a larger coupling, it waits for that constraint.
LEAST_RIGID_PIVOT = 0.01  # LEAST_PIVOT for such a pair. It is below IN_RIGID_CONSTRAINT, so that the wait has an end.
WORTH_FREEING = 10_000  # slots. The factors of fewer take a few megabytes.
FIRST_FILL = 4  # entries for each unknown, beside the tangent's own, in each factor: enough for a chain

# Scaling. See `linalg.scaling`.

SCALING_SWEEPS = 7  # Each takes the square root of what is out of balance.
SPREADING_SWEEPS = 3  # from a stress to a freedom, to a constraint, and to a freedom that only it holds
SWEEPS_BEFORE_SPREADING = 2  # A small shift makes a poor first guess of a freedom's scale, so that is balanced first.
BALANCED = 4  # A row that peaks within this factor of one needs no better scale.
ZERO_COUPLING = 1e-16  # of the largest in its row: what the cosine of a right angle leaves
ZERO_STIFFNESS = 1e-11  # of the greatest on the diagonal. A smaller one may be round-off, so it sets no scale.
DWARFING_COUPLING = 1e8  # times the diagonals. They then tell nothing of the scale, as in a slack cord.
COMPLIANCE_WEIGHT = 1e-3  # A pivot on a compliance forms the stiffness that it is there to avoid, so it counts as less.
UNEQUAL_IN_SCALING = 1e6  # times the softest strain. A stiffer one would make true pivots look like SINGULAR_PIVOT.

# Counting eigenvalues. See `linalg.pencil` and `linalg.sturm`.

ZERO_STRAIN = 1e-13  # of the terms of a strain or a force: the most that round-off leaves of one that is zero
NO_MASS = 1e-24  # of the median mass. It is the square of a gradient that is zero but for round-off.
TRACE_OF_MASS = 1e-6  # of the same: what a slight turn lends a massless freedom. That never moves freely by itself.
UNEQUAL_IN_MODES = 1e8  # times the softest: stiffer elements don't raise the floor, or it would hide the lowest modes
BEYOND_EIGENVALUES = 1e6  # times the greatest stiffness over the least mass. Levers may raise one, but not so far.
CONDENSED_IN_COUNT = 1e8  # times σM: a stiffness whose round-off moves an eigenvalue by under 10⁻⁶, and mostly far less
CONDENSED_IN_ROUGH_COUNT = 1e11  # The same for 10⁻³, which is nothing beside the factor of two that it has to spare.
LEAST_ROUGH_SHIFT = 1e-13  # of the highest eigenvalue: the least at which that rough count still condenses a member
OFF_EIGENVALUE = 1e-9  # of a shift that hits an eigenvalue: it is moved by this, which is well above round-off

# Large frames. See `linalg.condensed`.

LARGE_FRAME = 6000  # unknowns that have no narrow band. The mixed form of more takes seconds to factor.
LEAST_CONDENSED_PIVOT = 1e-13  # of its diagonal. The sign of a smaller one is round-off.
REFINEMENT_OF_REGULAR = 1e-4  # of a solution. If refining changes it by more, the matrix may be singular.
LEAST_CONDENSED_WEIGHT = 1e-5  # of a compliance. With less, stiffnesses are too unequal to be summed.
MOST_CONDENSED_ELEMENTS = 100  # to a member. Their fourth power leaves half the digits, which one more pass restores.
SKEW_OF_SYMMETRIC = 1e-14  # of the diagonal: what summing the two triangles in different orders leaves
TIES_OF_JOINT = 60  # rigid constraints of eleven members in space. More are found independent quicker one by one.
TIES_OF_STOREY = 200  # of some tens of members with no EA in a line. To solve more as one block would outlast the LU.
MOST_TIED_ENTRIES = 3e7  # in all those blocks: a quarter of a gigabyte
CLEARLY_INDEPENDENT = 1e-4  # of a constraint's gradient: a pivot that costs at most four digits
CANCELLED_IN_TIES = 1e-14  # of its terms: the round-off of a rotation times its inverse, which would only cause fill
WIDEST_SUPERNODE = 32  # columns. So many, of a thousand rows, still fit in the second cache.
ZEROS_IN_SUPERNODE = 2  # for each row. They cost less than to gather and scatter that row once more.
UNCUT = 3000  # unknowns. In a smaller piece, minimum degree does as well as further cuts.
LOPSIDED = 0.02  # of the square of the whole: the least product of two sides, so that cuts don't peel off slivers
DEAR_FACTORS = 2e8  # operations. The loop's own LU then takes longer than to condense and factor all afresh.
MANY_CONSTRAINTS = 500  # With more, it pays to find those that are independent joint by joint, with arrays.

# Finding eigenvalues. See `linalg.eigen`.

DENSE_IS_QUICKER = 150  # freedoms with mass, at most
LARGEST_DENSE = 6000  # freedoms with mass: about a minute, and a gigabyte
BEAM_EIGENVALUES = 10.123  # The k-th of a beam's n is about this times (k / n)⁴ of the typical highest.
OFF_ROUND_NUMBERS = 1.0123  # keeps a trial from the round numbers that simple systems have as eigenvalues
EIGENVALUE_BRACKET = 100  # The highest eigenvalue wanted need be known only within this factor, to choose the shift.
SHIFT = 1e-4  # of that eigenvalue, below zero: beside a free mode it keeps twelve digits, and the lowest are far apart
SHIFT_IF_ALL_FREE = 1e-9  # of the ceiling: a thousandth of the highest frequency squared that the entries suggest
SHIFT_GROWTH = 8  # until it is below every unstable mode
LANCZOS_TOLERANCE = 1e-13  # near round-off, since shapes are differentiated for their forces
LANCZOS_RESTARTS = 5  # It needs one or two, unless eigenvalues crowd.
LANCZOS_RESTARTS_IF_CROWDED = 100  # Only the dense solve is left after that.
SPARE_VECTORS = 4  # in a basis, beyond two for each eigenvalue sought,
LEAST_SPARE = 12  # and at least so many beyond one for each: fewer would need more restarts than they save
SPARE_VECTORS_IF_CROWDED = 20  # for the neighbours that the count did not reach
SAME_EIGENVALUE = 1e-8  # of its distance from the shift. A mode that is missed by less has a twin among those found.
NARROWEST_SLICE = 1e-12  # of that distance: what a count can tell apart
SLICE_STANDOFF = 1 / 3  # of the bracket round the first eigenvalue of a slice: how far below it the shift is,
SLICE_SOUGHT = 10  # brackets, within which eigenvalues converge quickly from there,
SLICE_RIVALS = 30  # and within which others slow them, unless the basis holds those too
FAR_BELOW_SHIFT = (1e-2, 1e-8)  # Eigenvalues within each of these shares of the shift are told apart once more.
ZERO_BESIDE_SHIFT = 1e-16  # of the shift: what its round-off leaves of an eigenvalue that is zero
ROUND_OFF_STRAIN = 1e-14  # of its terms. Even a beam of a million elements has true strains well above it.
NEUTRAL_ENERGY = 1e-12  # of its terms. A mode must be more negative to be unstable, as its state is known no better.
AMONG_HEAVIEST = 0.9  # of the largest entry of a shape, so that round-off doesn't choose between two equal peaks

# Artificial masses, as shares of the mass of the whole system

LIGHT = 1e-7  # for what has none. It is near the root of round-off, so it blurs as little as it costs digits.
HEAVY = 1e6  # for what is to stay put while the rest moves
HEAVIEST = 1e11  # for what the user gave, which stays put even while the heavy move
STAND_IN_MASS = 1e-2  # of the mean mass of a freedom, for what has none in a static solve: it follows the rest quickly
PIN_STIFFNESS = 1e3  # times the largest entry of the tangent: a spring that holds a free motion as good as still

# Newton's method, wherever it is used

STALLED = 0.5  # A correction above this share of the last one is no longer converging.
NEWTON_ITERATIONS = 25  # It needs under ten where it converges at all; beyond that a shorter step is cheaper.
NEWTON_ITERATIONS_SEARCHING = 80  # With a line search it passes the corners of a law about one at a time.
LINE_SEARCH_SLOPE = 0.5  # Wolfe's curvature condition: the slope must fall to this share of the first.
LINE_SEARCH_BISECTIONS = 40  # enough to come back from a correction that is 10¹² times too long

# Newton's method in a time step

STEP_TOLERANCE = 1e-7  # of the largest acceleration: far below the error of any step worth taking
STEP_TOLERANCE_ON_JUMP = 1e-5  # of the largest change in one over the step, which measures the step's own error
STALLED_NEAR_ROUND_OFF = 1e3  # times the round-off of a place: corrections that stall below it are noise
RUNAWAY = 1e3  # times L plus the displacement: a larger correction will not come back
RUNAWAY_SEARCHING = 1e9  # The line search can bring back a far larger one.
SLOW_CONTRACTION = 0.03  # If a correction is above this share of the last, a new tangent costs less than going on.
SLOW_CONTRACTION_IF_DEAR = 0.3  # The same, where a tangent costs several residuals.
DEAR_TANGENT = 500  # varying entries. With more, it does, so a step first tries the factors of the last.
QUICK_ITERATIONS = 3  # Factors that served in so few iterations are handed on.

# A linkage near a singular position, by its angle from that in radians. See `engine.linkage`.

NEARLY_FLAT = 0.05  # Nearer, Newton's usual tolerance and its old factors would show in the forces.
FLAT = 5e-3  # Nearer, even round-off or the trace of compliance would.
PROXIMAL_ANGLE = 1e-5  # The compliance is its square: enough to keep the tangent regular, and nothing at FLAT.
CREEPING = 1e-5  # of L. Corrections within PROXIMAL_ANGLE of it shrink slowly, but are no larger than that angle.
MOST_FLAT_STEPS = 200  # A linkage that stays longer is not passing through, and its forces are truly great.

# The watch on the energy that steps make. See `engine.time_loop`.

EXCESS_ENERGY = 2e-3  # of the greatest kinetic energy. Stable steps into a snap make half as much, and give it back.
LEAST_ENERGY = 1e-5  # of the largest force times L: the least that it is measured against, as in a start from rest
DOUBT_OF_WORK = 1e-2  # of a step's work, which is only summed by the trapezoidal rule
DOUBT_OF_EULERS_WORK = 3  # The same in a step of backward Euler, whose forces may jump.
ROUGH_ACCELERATION = 0.7  # of the recent peak. More change in one step is a vibration of under nine steps a period.
FADING = 0.9  # by which that peak fades each step, so that an acceleration passing through zero doesn't look rough

# Step control

INSTANT = 1e-4  # of h. Solving for a shorter time would be all round-off, which grows as 1 / h².
SHORTEST_STEP = 2 * INSTANT  # of h. If even that fails, the run does.
BEYOND_FAILURE = 0.1  # of h: well past the last of the cut steps, where a law that has no value is looked for
STEP_CUT = 1 / 3  # after a failure
STEP_GROWTH = 1.5  # after a success: slower than the cut, so that it doesn't fail at every other step
SMOOTH_GROWTH = 2  # A step up to so many times the last may go on from its b.
CAUTIOUS_STEPS = 40  # With ρ∞ = 0, so many leave nothing of a vibration of under nine steps a period.
GRADING = 0.07  # of the time until a span vanishes: the longest step, so that its stiffness changes little in one
COASTED_STEP = 0.05  # of h: the last time before a span vanishes, which is coasted through as part of the impact
SINGULAR_START = 0.02  # of h: the time in which a span of no length finds its rates
ROOM_TO_START = 20  # times what counts as the same time. With less before the next stop, those steps would be nothing.
WORK_BETWEEN_REPORTS = 3_000_000  # slots and entries, times steps: a fraction of a second, after which Ctrl-C is heard
OVERHEAD_OF_STEP = 300  # what even the smallest model's step costs, in the same measure

# The step's length, where its error chooses it. See `solvers.step_size`.

GROSS_ERROR = 3e-3  # of the greatest speed, in a step: as if all the energy were in a mode of 0.2 rad a step
NEGLIGIBLE_ERROR = 1e-6  # of L, in a step. It keeps the first stirrings of a system at rest from counting as a blow.
EASY_STEP = 0.4  # of the longest that would do, so that twice this step still has a margin
EASY_STEPS = 8  # in a row, before the step is doubled. One alone may only have met a turning point.
MOST_HALVINGS = 6  # The shortest step is then still 150 instants.
FEWEST_LONG_STEPS = 4000  # Lengthening the steps of a run that has fewer would save no time worth having.
SHORT_STEPS = 20_000  # below the base step: a second or two of work, which any run may spend,
SHORT_STEPS_EACH = 4  # and so many more for each base step that it has covered.

# The even samples of such a run

PEAK_MISSED = 3e-3  # the most of a peak that may fall between two samples
LESSER_PEAK = 1e-2  # of the largest of its kind. A smaller one doesn't set their spacing.
MANY_SAMPLES = 100_000  # Their spacing is not halved to beyond this count, and is doubled toward it if the peaks allow.
LEAST_NEIGHBOUR = 0.2  # of an interval: the least gap to a further step that its cubic passes through
JUMP_IN_SLOPE = 10  # times the slope in both of the steps beside it. No history that is smooth has such a step.

# The check of a result. docs/verification.md has the study that these come from.

SAFETY_OF_CHECK = 1.5  # on the difference to the companion, which is the error itself where that is of first order
UNCONVERGED = 0.15  # A reading with a greater uncertainty draws a warning.
PEAKS_DIFFER = 0.03  # So does one whose peak differs by more, since at first order that is about its error.
HARMLESS_DELAY = 2e-4  # of T. Histories that agree but for so small a shift in time draw none.
LONE_SAMPLE = 3  # times the differences beside it. An error of mesh or step lasts longer, so this may be at a jump.
QUIET = 1e-4  # of the size of its quantity in the system. A smaller reading is judged against that much.
JOLT = 0.1  # of a member's largest acceleration. A greater jump in one shows that a force on it has jumped.
FEW_TERMS = 20  # A series of no more is checked by one of twice as many, which costs little.
OTHER_MESH = 1.25  # A mesh must have so many times the freedoms of another, or their difference shows too little.

# Events

NUDGE = 1e-9  # of T: how far to one side a corner in time is seen from. It is far above the round-off in a time.
SAME_TIME = 0.2  # nudges. Times that are nearer count as one, so a nudge from either is past both.
EVENT_PRECISION = 1e-3  # instants, so that what drifts meanwhile stays within TOUCHING
EVENT_ITERATIONS = 60  # Even bisection alone gets there in half as many.
STREAK_BEFORE_BISECTING = 4  # moves of the same end, after which the margin is too curved for false position
EVENTS_LOCATED_EXACTLY = 6  # in one step. More are chatter, which exact times would never get through.
COARSEST_LOCATION = 0.05  # of h, so that even chatter takes twenty steps in one
MOST_EVENTS_IN_STEP = 2000  # Coarse location makes this unreachable, unless time does not go on at all.
SHORTEST_FLIGHT = 2e3  # instants, or a fifth of a step. A rebound that is over sooner does not happen.

# The active set

ACTIVE_SET_TRIALS = 40  # It settles in a few. Murty's rule, which changes one at a time, may take this many,
ACTIVE_SET_TRIALS_EACH = 6  # and this many more for each constraint that may change.
MOST_COMBINATIONS = 200  # of statuses, tried in turn when it does not settle: those of four frictions and a cord
STAY_CLOSED = 1e3  # times the whole mass: a constraint that is meant to stay closed opens only to move what is HEAVY
RESTING_TIME = 3  # instants. A rate that the present acceleration gives in so short a time is no motion.
FRICTION_PASSES = 3  # The limit of a friction may turn with the sign of an impulse, which two more passes settle.

# Consistent states

PROJECTION_ITERATIONS = 60  # enough strides to cross the system ten times
PROJECTION_STRIDE = 0.2  # of L: the longest move over which curved constraints are taken as straight
PROJECTION_TOLERANCE = 1e-2  # zero gaps
PROJECTION_ROUND_OFF = 1e-13  # of the displacement
ACCELERATION_ITERATIONS = 12  # Two do, except for friction whose limit turns, or a span with next to no mass.
ACCELERATION_TOLERANCE = 1e-11  # of the largest
ACCELERATION_ROUND_OFF = 1e-8  # of the largest: corrections that stall below it are noise, as on a stiff cable
STRAIN_TIME = 100  # instants. Strains resist as in a step this long, so that what only they hold counts as held.
BALANCE_ITERATIONS = 8  # for what has no mass
LOOK_AHEAD = 30  # instants: long enough that forces change by more than round-off, and still far below a step
FLUNG = 1e4  # times a typical acceleration. A LIGHT mass that has more is being pushed.
OVERLAP_AS_BUILT = 1e-7  # of L. Less is taken for the rounding in the user's figures.

# Statics. See `solvers.continuation`.

CONTINUATION_STEPS = 800  # A chain that falls through its whole length takes under a hundred.
CONTINUATION_ITERATIONS = 6000  # of Newton's method in a whole solve. The hardest cables that are solved take 2,200.
REJECTIONS_IN_A_ROW = 40  # The hardest take 13. After this many the regularisation is too great to change anything.
LONGEST_STRIDE = 0.15  # of L plus the displacement: short enough not to jump to another branch
FAR_AWAY = 10  # times L. What has gone further is only falling, or stretching a soft spring,
LONGEST_STRIDE_FAR_AWAY = 5.0  # so its strides may grow to this.
SHORTEST_STRIDE = 1e-4  # Below it, only a greater regularisation helps.
STRIDE_GROWTH = 1.5  # after a step that is kept
STRIDE_CUT = 0.7  # after one that is not
STRIDE_OVERSHOOT = 1.5  # strides: the longest step that is kept
NEWTON_OVERSHOOT = 6  # strides: an iterate that is further away is given up
STRIDE_AT_END = 1e-3  # of L: the longest step across the end of a run, so that a mere overshoot isn't taken for one
GAP_PER_STEP = 0.25  # strides: the most of a constraint's gap that one step closes
REGULARISATION_GROWTH = 4  # after a step that is not kept, which makes the next a quarter as long
REGULARISATION_CUT = 0.2  # the most that it falls by after one that is
NEAR_EQUILIBRIUM = 0.1  # strides. After a shorter step, one with no regularisation is tried.
LEAST_ACCELERATION = 1e-6  # of L in unit time squared: it sets the first regularisation where nothing else does
STATIC_INSTANT = 1e-9  # in units of time, since a static solve has no step to take it from
STATIC_TOLERANCE = 1e-11  # of the displacement
STATIC_ROUND_OFF = 1e-9  # of L plus the displacement: corrections that stall below it are noise
STATIC_FORCE_TOLERANCE = 1e-6  # of the largest force. The correction after such a one would be at round-off.
TOLERANCE_ON_THE_WAY = 1e-6  # strides, for the steps before the last, whose ends are of no interest
UNBALANCED = 1e-9  # of the largest force. A pin that takes more is holding a load.
STATIC_RUNAWAY = 1e5  # times L. What has gone so far is held by nothing.
STATIC_OVERFLOW = 1e12  # times L: the same for the one step of a linear system, whose springs may be ever so soft
BALANCED_ON_A_POINT = 1e-10  # of L. A step that moves less began at an equilibrium.
MOST_STALLS = 2  # times that it may come back to an unstable equilibrium before that is refused
MOST_FREE_MOTIONS = 30  # Of the motions that nothing resists, these are enough to name a part that is not held.
REJECTIONS_BEFORE_SMOOTHING = 3  # A taut cable needs none, and is spared the continuation in its smoothing.
SMOOTHINGS = (*(0.03 * 0.1**k for k in range(8)), *(1e-9 * 0.01**k for k in range(1, 8)), 0.0)
"""A law's ``blur``, by tenths while it still shapes the answer, and then by hundredths."""
NEARLY_THERE = 1e-2  # of the first regularisation, for each smoothing after the first

# Stability. See `solvers.stability`.

UNSYMMETRIC = 1e-11  # of a tangent's entries, in sum. A smaller difference from its transpose is round-off.
NEGATIVE_DAMPING = 1e-9  # of the diagonal of the damping. An eigenvalue nearer to zero is round-off.
MODES_EXAMINED = 20  # for weak flutter, in a large model. Higher ones are seldom resolved, and never undamped in fact.
MOST_CLOSED_SETS = 300  # of touching constraints, tried for a way to fall. It is all that a dozen give three freedoms.

# The slip directions of a static solve

MOVES_AS_TOLD = 1e-2  # A point moves as the user said if it comes within this of it, and not at all if it moves less.
LOOKS_FOR_MOTION = tuple(1.1**-k for k in range(150, -1, -1))  # of T, from a millionth on: when drives are looked at
GIVE_OF_CONSTRAINT = 1e-13  # just enough to keep redundant constraints from making the least squares singular
GIVE_OF_MOTION = 1e-10  # far more, so that it is the motion that gives where the two conflict

# The default step. docs/theory/solver.md has the table.

FEWEST_STEPS = 400  # so that a plot of the run is smooth
MOST_DEFAULT_STEPS = 2e6  # some seconds for a small model. More must be asked for.
STEPS_PER_PERIOD = 100  # of a function of time: its effect is then right to about 10⁻³
FEWEST_STEPS_PER_PERIOD = 8  # With fewer it is several per cent off, which draws a warning.
STEPS_PER_CROSSING = 200  # of the system, by a body: it then turns by under 0.01 rad a step about anything in it
MOST_STEPS_FOR_SWINGING = 2e5
PHASE_ERROR = 5e-4  # rad, of the first mode at the end of the run
ANGLE_OF_FIRST_MODE = 0.03  # rad in a step, which samples its peak to 10⁻⁴
ANGLE_OF_HIGHER_MODES = 0.2  # rad in a step, which keeps their periods to 0.3 %
MODES_OF_MEMBERS = 6  # They hold all but 10⁻³ of a beam's deflection under a point load.
MODES_OF_BODIES = 24  # one for each freedom of a body, up to this many
MOST_STEPS_FOR_HIGHER_MODES = 1e5
MOST_STEPS_FOR_CABLE_MODES = 1e4  # A cable states its own step, and the modes of a light one carry little.
LEAST_PHASE = 1e-2  # rad in the whole run. A slower mode is a free motion.
TIME_TO_GROW = 0.1  # of T: when the modes are found, if a span starts with no length
MOST_GAIN = 0.3  # of the energy in play. A run that makes more draws a warning.
MOST_LOSS = 0.1  # So does one that loses more in steps that the solver had to cut or to damp.
SPIN_IN_PLAY = 1e-2  # of the bodies' kinetic energy: above what fifty steps a turn make, over MOST_GAIN
LEAST_GAIN = 1e-6  # of the largest energy. A smaller gain is round-off, however little is in play.

# Functions of time

STEPS_PER_PANEL = 8  # A callable is first sampled on panels of about so many steps,
FEWEST_PANELS = 512  # but at least so many,
MOST_PANELS = 20_000  # and at most so many, since each sample is a call into Python.
STEPS_PER_PULSE = 4  # of its width at half height, so that even a triangle's samples come within 1/8 of its peak
MOST_STEPS_FOR_PULSES = 1e5  # A still shorter pulse acts as an impulse, which the restarts deliver.
MOST_CORNERS = 400  # A function with more is followed by a fine step, instead of by a restart at each.

# The review of the parts' assumptions. See `solvers.second_order`.

NEW_RECORD = 1.02  # times the last that was kept, for a sum of squares: so the state is within 1 % of its peak
NOTABLE = 1 / 3  # of the greatest of its kind. A doubtful error in less would be under 1 % of that.
SECOND_ORDER_TOLERANCE = 1e-2  # of the correction, which is only quoted to two figures
SECOND_ORDER_ITERATIONS = 100  # They converge as a power of the load over the critical one, which may be near one.
LEAST_STIFFENING = 1e-6  # of the largest force. A smaller one, alone on a diagonal, would spoil its scaling.
FEWEST_BUCKLING_ITERATIONS = 3  # so that a mode with a small share in the random start has come to the fore
ARNOLDI_ITERATIONS = 12  # They give the outermost of some well parted values to far more than the three figures quoted.
BUCKLING_ITERATIONS = 30  # A slower convergence is among modes so close that any of them will do.

# Buckling. See `linalg.critical` and `solvers.stress_stiffness`.

CRITICAL_RANGE = 1e9  # times the least critical value of either sign. A greater one belongs to round-off.
CRITICAL_BRACKET = 1e-7  # of a critical value. From so near, inverse iteration gains several digits in each pass,
CRITICAL_ITERATIONS = 4  # so this many reach round-off.
STRESSING_STEP = 1e-6  # of L: a move that leaves the shape as it is, and yet changes a spring's force to ten digits
LEAST_STRESSING = 1e-9  # of L. A smaller response to the loads is taken as this, so that the step's forces stay finite.

# Load paths. An arc is relative to the greatest displacement and the greatest factor so far. See `solvers.path_points`.

FIRST_FACTOR = 1e-3  # of the target: the scale of the first step, from which they grow as fast as the path allows
LEAST_PATH = 1e-9  # of L. A smaller displacement is round-off, as in a straight column that does not stretch.
LONGEST_ARC = 1.0  # A step adds at most about this share to what the path has come to.
SHORTEST_ARC = 1e-9  # A path that can't be followed in such steps has ended.
FACTOR_PER_STEP = 0.05  # of the target, so that even a straight path has twenty points
MOTION_PER_STEP = 0.08  # of L, or in radians
MOST_BEND = 0.2  # rad in a step. The plot is then smooth, and no step reaches across to another branch.
ARC_AT_CORNER = 1e-4  # A step this short may turn by any angle, where a contact or a law has a corner.
PATH_ITERATIONS = 10  # of Newton's method. It takes four on a step that is short enough.
PATH_TOLERANCE = 1e-9  # of the displacement. The correction after such a one would be at round-off.
FACTOR_INCREMENT = 1e-3  # of the greatest factor: small enough to pass no corner, and far above round-off
UNBALANCED_ON_PATH = 1e-6  # UNBALANCED, for loads that were found as a difference
TO_TARGET = 6  # halvings of the last step. From there the factor can be set, however flat the path.
TO_LIMIT = 12  # halvings. The factor is level at a limit point, so it is then right to ten digits.
ARC_AT_BIFURCATION = 1e-7  # how nearly one is located. An imperfection with a sharper bend than this counts as none.
PAST_BIFURCATION = 10  # times that: a step that surely crosses it
OFF_BIFURCATION = (1e-2, 1e-3, 1e-4)  # of L: the first steps that are tried along the critical mode
PATH_RUNAWAY = 1e3  # times L. A path that has gone so far will not come back,
PATH_REVERSAL = 5  # nor will one whose factor has fallen to this many times the target, below zero.
MOST_PATH_POINTS = 1000  # A frame that snaps through and back takes about 150.

# Messages

SHARE_NAMED = 0.05  # of the largest share in a motion. A part with less is not blamed for it.
MOST_NAMED = 50  # unknowns whose owners are looked up; a message lists only the first few
