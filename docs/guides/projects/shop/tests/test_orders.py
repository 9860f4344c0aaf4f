from shop.orders import Order


def test_tax_is_a_share_of_the_goods():
    order = Order(100)
    order.add_tax(0.25)
    assert order.amounts["tax"] == 25
