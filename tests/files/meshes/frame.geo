// A deck of two spans, each drawn toward the pier, and a pier that is rigidly joined to it.
// The other files here were made from this one by Gmsh 4.8.4, with these options after "gmsh -1 frame.geo":
//   frame-4.1.msh: none            frame-4.1-binary.msh: -bin     frame-4.1-all.msh: -save_all -order 2
//   frame-2.2.msh: -format msh22   frame-2.2-binary.msh: both     frame.inp and frame.vtk: -o with that name
Mesh.SaveGroupsOfNodes = 1;
Point(1) = {20, 0, 0, 2};
Point(2) = {0, 0, 0, 2};
Point(3) = {8, 0, 0, 2};
Point(4) = {8, -4, 0, 2};
Line(1) = {1, 3};
Line(2) = {3, 4};
Line(3) = {2, 3};
Physical Curve("deck", 1) = {1, 3};
Physical Curve("pier", 2) = {2};
Physical Curve("long span", 3) = {1};
Physical Point("ends", 1) = {1, 2};
Physical Point("foot", 2) = {4};
