"""The engine says what went wrong, and the command line adds the option that helps."""

import pathlib
import re
import unittest

import h5py
from cli_case import CliCase, put

ENGINE = pathlib.Path(__file__).resolve().parents[3] / "engine"
STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
OPTION = re.compile(r'(?<![\w-])--[a-z]|[" ]-[or][" ,]')


def options_named_in(code):
    return [text for text in STRING.findall(code) if OPTION.search(text)]


class Advice(CliCase):
    def test_no_text_of_the_engine_names_an_option(self):
        self.assertEqual(len(options_named_in('f("; use --raw", --count, "a file with -o", "a -- b")')), 2)
        sources = [path for path in ENGINE.rglob("*.*") if path.suffix in (".cpp", ".hpp", ".cu", ".cuh")]
        self.assertGreater(len(sources), 100)
        for path in sources:
            # The protocol declares the options, and the scripts start h5prism-cli on a host.
            if (
                "protocol" not in path.relative_to(ENGINE).parts
                and path != ENGINE / "service/ssh/scripts.cpp"
            ):
                self.assertEqual(options_named_in(path.read_text()), [], path)

    def test_the_advice_makes_the_command_succeed(self):
        with h5py.File("in.h5", "w") as file:
            put(file, "large", [1, 300], "i4")
            put(file, "z", [1 + 2j], "c8")
            file.create_dataset("wide", (1001, 1000, 1), "u1")
        for status, command, advice in [
            ("value_out_of_range", "convert in.h5::/large --to uint8 -o a.h5::/x", "--saturate"),
            ("already_exists", "sum in.h5::/large -o a.h5::/x", "--force"),
            ("already_exists", "demo a.h5", "--force"),
            ("conversion_failed", "convert in.h5::/z --to float32 -o b.h5::/x", "--part real"),
            ("unsupported_datatype", "sum in.h5::/z --op max", "--part abs"),
            ("limit_exceeded", "sum in.h5::/wide --axis 2", "-o c.h5::/x"),
        ]:
            with self.subTest(command):
                self.assertIn(advice.split()[0], self.refuse(status, *command.split()))
                self.succeed(*command.split(), *advice.split())

    def test_a_file_in_place_of_a_dataset_is_told_what_to_give(self):
        h5py.File("master.h5", "w").close()
        self.assertRegex(
            self.refuse("wrong_object_kind", "sum", "master.h5"),
            "is a group, not a dataset; name a dataset in it, as in file.h5::/path.*ls -r",
        )

    def test_a_list_with_a_gap_is_refused_with_its_form(self):
        for axes in "0,", ",0", "0,,1", "":
            with self.subTest(axes):
                message = self.refuse("invalid_argument", "sum", "in.h5::/x", "--axis", axes)
                self.assertIn("separated by commas", message)


if __name__ == "__main__":
    unittest.main()
