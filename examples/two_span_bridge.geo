// The deck of two_span_bridge.toml. To mesh it: gmsh -1 two_span_bridge.geo
Point(1) = {0, 0, 0, 1};
Point(2) = {22, 0, 0, 1};
Point(3) = {44, 0, 0, 1};
Line(1) = {1, 2};
Line(2) = {2, 3};
Physical Curve("deck") = {1, 2};
Physical Point("abutment") = {1};
Physical Point("bearings") = {2, 3};
