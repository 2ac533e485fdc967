import asyncio

from aiokafka.errors import ProducerFenced

from rumorwatch.stream.kafka.logs import quieten_retries


def test_a_failed_transaction_is_not_logged_again_for_each_batch(caplog):
    async def abandon(*errors):
        for error in errors:
            asyncio.get_running_loop().create_future().set_exception(error)

    quieten_retries()
    asyncio.run(abandon(ProducerFenced(), ValueError()))
    assert [record.exc_info[0] for record in caplog.records] == [ValueError]
