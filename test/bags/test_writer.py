import pytest

from dogbench.bags.writer import McapWriter
from writer_contract import WriterContract


class TestMcapWriter(WriterContract):
    @pytest.fixture
    def writer_class(self):
        return McapWriter
