"""What cuda.core asks of graphs. These follow CUDA's documentation, and the record from a GPU lacks them."""


def test_a_node_may_name_a_librarys_kernel(act):
    assert act("node_of_a_librarys_kernel").expect(0).stdout == "[8]\n"


def test_a_user_object_ends_with_the_last_graph_that_refers_to_it(act):
    assert act("user_object").expect(0).stdout.splitlines() == [
        "cuUserObjectRelease(thing, 2): INVALID_VALUE",
        "cuGraphDestroy(clone): SUCCESS",
        "destroyed 7",
        "cuGraphExecDestroy(executable): SUCCESS",
    ]
