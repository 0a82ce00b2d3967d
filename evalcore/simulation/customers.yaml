# What the simulated customers ask and say. All of it is model-written, and no question is in
# data/support.csv, so training files keep them. A customer is content if the reply has the `fact`.
en:
  questions:
    - {ask: "Must a returned pan be in its original packaging?", fact: original packaging, right: "Yes, returned items must be unused and in their original packaging."}
    - {ask: "Are gift cards returnable?", fact: cannot be returned, right: "No, gift cards cannot be returned."}
    - {ask: "Where does my refund go?", fact: original payment method, right: It goes to the original payment method.}
    - {ask: "Will you e-mail me a shipping label?", fact: shipping label, right: "Yes. Select Return on the Orders page, and we e-mail you a shipping label."}
    - {ask: "What is the cut-off for express orders?", fact: 2 pm, right: Order before 2 pm to get it on the next business day.}
    - {ask: "Do you ship to Canada?", fact: Canada, right: "Yes, we ship to the United States and Canada."}
    - {ask: "Is there a tracking link?", fact: tracking link, right: "Yes, a tracking link is e-mailed when the order ships."}
    - {ask: "Can my order still be cancelled?", fact: 2 hours, right: An order can be cancelled within 2 hours of purchase.}
    - {ask: "Is PayPal accepted?", fact: PayPal, right: "Yes, we accept PayPal."}
    - {ask: "Do monthly instalments exist for big orders?", fact: $200, right: Orders over $200 can be paid in 4 monthly instalments.}
    - {ask: "Does a coupon apply to gift cards?", fact: do not apply, right: "No, coupons do not apply to gift cards."}
    - {ask: "Is normal wear covered?", fact: normal wear, right: "No, the warranty does not cover normal wear."}
    - {ask: "Does a claim need a photo?", fact: photo, right: "Yes, it needs the order number and a photo of the defect."}
    - {ask: "Are repairs free?", fact: repairs are free, right: Warranty repairs are free and take up to 15 days.}
    - {ask: "How many failed sign-in attempts are allowed?", fact: 5 failed, right: An account is locked for 30 minutes after 5 failed attempts.}
    - {ask: "Is deleting an account permanent?", fact: permanent, right: "Yes, deletion is permanent."}
    - {ask: "Can points be exchanged for a discount?", fact: 100 points, right: "Yes, 100 points give a $5 discount."}
    - {ask: "How long does the trial for new members last?", fact: 14 days, right: The free trial lasts 14 days.}
    - {ask: "How long is my frying pan guaranteed?", fact: 5-year, right: Cookware has a 5-year warranty.}
    - {ask: "When do I see my money again after a return?", fact: 7 business days, right: Within 7 business days after the return reaches our warehouse.}
    - {ask: "Will a parcel reach Mexico?", fact: Canada, right: "No, we ship only to the United States and Canada."}
    - {ask: "What time does the helpdesk close?", fact: 8 pm, right: "The support chat is open until 8 pm, Monday to Saturday."}
    - {ask: "My login is blocked. How long must I wait?", fact: 30 minutes, right: The lock ends after 30 minutes.}
    - {ask: "Can I split the bill over several months?", fact: instalments, right: "Yes, orders over $200 can be paid in 4 monthly instalments."}
    - {ask: "Who pays the postage if I change my mind?", fact: "costs $5", right: "You do. Return shipping costs $5, which is taken from the refund."}
    - {ask: "Does Visa work at checkout?", fact: credit cards, right: "Yes, we accept credit cards."}
  wrong:
    - That is wrong.
    - The answer is wrong, it is about another policy.
    - This is incomplete. It does not say how long it takes or what it would cost me.
    - Confusing answer, I could not understand it.
    - Very cold and unfriendly reply.
  slow: [Far too slow., I waited for ages.]
  praise: [Thanks!, Just what I needed.]
  suggestions:
    - Please add a link to the policy page.
    - It would be nice to see my order status in the chat.
    - Urgent, please let me reach a person from the chat.
zh:
  questions:
    - {ask: 退货必须保留原包装吗？, fact: 原包装, right: 是的，商品须未使用并保留原包装。}
    - {ask: 礼品卡可以退货吗？, fact: 不能退货, right: 礼品卡不能退货。}
    - {ask: 加急配送的运费是多少？, fact: 15美元, right: 加急配送运费15美元。}
    - {ask: 能寄到加拿大吗？, fact: 加拿大, right: 可以，我们配送至美国和加拿大。}
    - {ask: 下单后还能取消订单吗？, fact: 2小时, right: 下单后2小时内可以取消订单。}
    - {ask: 优惠券能用来买礼品卡吗？, fact: 不能用于, right: 优惠券不能用于购买礼品卡。}
    - {ask: 正常磨损在保修范围内吗？, fact: 正常磨损, right: 不在，保修不包括正常磨损。}
    - {ask: 重置链接多久有效？, fact: 60分钟, right: 重置链接60分钟内有效。}
    - {ask: 消费多少能得1积分？, fact: 每消费1美元, right: 每消费1美元得1积分。}
    - {ask: 东西退了，钱几天回来？, fact: 7个工作日, right: 仓库收到退货后7个工作日内到账。}
    - {ask: 快递上门时给现金行不行？, fact: 货到付款, right: 不行，我们不支持货到付款。}
    - {ask: 商品寄回去，邮费谁出？, fact: 从退款中扣除, right: 退货运费为5美元，从退款中扣除。}
    - {ask: 号不想要了，怎么删？, fact: 注销账户, right: 可以在隐私页面注销账户。}
  wrong: [回答错误，答非所问。, 回答不完整，没说要多久。, 看不懂，说得不清楚。, 态度不好，太生硬了。]
  slow: [太慢了。, 等了半天才回复。]
  praise: [谢谢！, 回答很清楚。]
  suggestions: [建议附上政策页面的链接。, 希望能在对话里查订单。]
